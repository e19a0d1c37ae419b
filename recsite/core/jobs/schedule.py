"""Periodic checks. Most only look, and enqueue what is due."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable

from django.db import close_old_connections

from recsite.core.db import schema
from recsite.core.jobs.attempts import OUTAGES

logger = logging.getLogger(__name__)

Check = Callable[[], None]

TICK_SECONDS = 5
# Who runs a check: beat, once for the site, or the worker on each host.
BEAT, WORKER = "beat", "worker"

_checks: defaultdict[tuple[str, float], list[Check]] = defaultdict(list)


def every(seconds: float, part: str = BEAT) -> Callable[[Check], Check]:
    """Checks with one interval take turns in a thread, and hold up no others, nor any job."""

    def register(check: Check) -> Check:
        _checks[part, seconds].append(check)
        return check

    return register


on_tick = every(TICK_SECONDS)


def run_due(seconds: float = TICK_SECONDS, part: str = BEAT) -> None:
    """One round of the checks that have this interval."""
    _run(_checks[part, seconds])


def start(part: str) -> None:
    for (owner, seconds), checks in _checks.items():
        if owner == part:
            name = f"every {seconds} s"
            threading.Thread(target=_repeat, args=[checks, seconds], name=name, daemon=True).start()


def _repeat(checks: list[Check], seconds: float) -> None:
    while True:
        due = time.monotonic() + seconds
        close_old_connections()
        _run(checks)
        time.sleep(max(due - time.monotonic(), seconds / 10))


def _run(checks: Iterable[Check]) -> None:
    try:
        schema.require_known()
    except OUTAGES as error:
        logger.warning("The periodic checks were held up: %s", error)
        return
    for check in checks:
        try:
            check()
        except Exception:
            logger.exception("The periodic check %s failed", check.__name__)
            close_old_connections()
