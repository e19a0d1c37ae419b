"""How a long operation reports progress, whoever runs it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress as Bar

SECONDS_BETWEEN_LINES = 3


class Progress:
    """How far an operation is through its named steps. By itself it shows nothing."""

    def __init__(self, show: Callable[[Progress], None] | None = None) -> None:
        self.show = show
        self.label = ""
        self.total: float | None = None
        self.done = 0.0

    @property
    def fraction(self) -> float | None:
        return min(self.done / self.total, 1.0) if self.total else None

    def step(self, label: str, total: float | None = None) -> None:
        self.label, self.total, self.done = label, total, 0.0
        self.advance(0)

    def advance(self, amount: float = 1) -> None:
        self.done += amount
        if self.show:
            self.show(self)

    def record(self, name: str, total: int) -> None:
        """Note a count of the report so far, so that it stays true if the job is run again.

        Call it inside the transaction that it counts.
        """

    def confirm(self) -> None:
        """Raise if the job was cancelled or taken over. Called just before publishing."""


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """Progress that shows on standard error: a bar on a terminal, else a line now and then."""
    if not sys.stderr.isatty():
        yield Progress(_line_printer())
        return

    bar = Bar(console=Console(stderr=True), transient=True, redirect_stdout=False)

    def show(progress: Progress) -> None:
        if not bar.tasks or bar.tasks[0].description != escape(progress.label):
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(escape(progress.label), total=progress.total)
            bar.start()
        bar.update(bar.task_ids[0], completed=progress.done)

    try:
        yield Progress(show)
    finally:
        bar.stop()


def _line_printer() -> Callable[[Progress], None]:
    last = time.monotonic()

    def show(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last >= SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            share = "" if progress.fraction is None else f": {progress.fraction:.0%}"
            print(progress.label + share, file=sys.stderr, flush=True)

    return show
