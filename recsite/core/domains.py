"""What the site needs from each of its recommenders.

An app subclasses `Domain` in its `domain` module and registers one instance. That module loads
with Django, so it imports its models and all heavy libraries lazily.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from django.apps import AppConfig, apps
lazy from django.db.models import QuerySet
lazy from prometheus_client.core import Metric

lazy from recsite.core.progress import Progress

# A named tuple reads its annotations, which would load a lazy import.
if TYPE_CHECKING:
    import numpy as np

Summary = dict[str, Any]


class Built(NamedTuple):
    """A snapshot's content: numeric arrays, and a few figures that can be stored as JSON."""

    arrays: Mapping[str, np.ndarray]
    summary: Summary


@dataclass
class Changes:
    """What some writes changed, by kind. A kind that did not change is empty."""

    # The ids of what to reread: {"users": {"ann", "bo"}}.
    touched: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # Changes that stand in the log themselves, oldest first.
    records: defaultdict[str, list[dict[str, Any]]] = field(
        default_factory=lambda: defaultdict(list)
    )


class Listing(NamedTuple):
    """A table to print."""

    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]


class Page(NamedTuple):
    """A link in the admin. The icon is the name of a Material Symbol."""

    title: str
    icon: str
    route: str


class Alarm(NamedTuple):
    """Something that is wrong now, and the page that shows it."""

    subject: str
    text: str
    route: str


@dataclass
class Overview:
    """A domain's card on the front page. With no sizes, it shows the first step instead."""

    sizes: dict[str, int] = field(default_factory=dict)
    quality: str = ""


class Domain[Model](ABC):
    name: str
    title: str
    question: str
    first_step: Page
    pages: Sequence[Page]
    # If `evaluate` scores one of its parts at a time, the word for one.
    part = ""
    # A path under /api/v1 that gives a good answer from the demo's data.
    demo_request: str
    # What its log entries may hold. Any other kind is taken for a later version's, so a kind
    # whose meaning changes needs a new name.
    change_kinds: Collection[str]
    # False where requests read the database alone, so that web workers never open a snapshot.
    answers_from_snapshot = True

    # The ids that one write may have every worker reread. With more, it waits for a build.
    most_overlaid = 2_000
    # Changes are compacted into a new snapshot when there are this many, or one is this old.
    compaction_size = 5_000
    compaction_age = timedelta(minutes=5)

    @abstractmethod
    def has_data(self) -> bool:
        """Quick at any size. Until it has some, a web worker loads none of its libraries."""

    @property
    def app(self) -> AppConfig:
        """The Django app that holds its models."""
        return next(it for it in apps.get_app_configs() if self.__module__.startswith(it.name))

    @abstractmethod
    def format_version(self) -> int:
        """A snapshot of any other version is rebuilt."""

    @abstractmethod
    def build(self, progress: Progress) -> Built:
        """Read the whole database. Writes go on meanwhile, and are overlaid afterwards."""

    @abstractmethod
    def load(self, arrays: Mapping[str, np.ndarray]) -> Model:
        """Wrap read-only, memory-mapped arrays, without copying them."""

    def read_changes(self, model: Model, changes: Changes) -> Any:
        """Make the queries that `overlay` needs. Other threads use the model meanwhile."""
        return changes

    @abstractmethod
    def overlay(self, model: Model, update: Any) -> None:
        """Apply what `read_changes` gave, with no query. The model may hold it, or later writes."""

    def compact(self, model: Model, summary: Summary, progress: Progress) -> Built:
        """The next snapshot, given an up-to-date model and the summary of the last one."""
        return self.build(progress)

    def rows_that_can_wait(self, summary: Summary) -> int:
        """How large an import may be and still leave its learning to the next compaction."""
        return 0

    @abstractmethod
    def warm_up(self, model: Model) -> None:
        """Compile or load whatever would slow the first answer."""

    def load_libraries(self) -> None:
        """Import what its answers need. `serve` forks afterwards, so this starts no thread."""
        return

    def compile_ahead(self) -> None:
        """Compile kernels that answers need and a build does not, beside the first build."""
        return

    @abstractmethod
    def overview(self, summary: Summary) -> Overview:
        """Quick at any size. The summary is the newest snapshot's, or empty."""

    def counted(self) -> Mapping[str, QuerySet[Any]]:
        """The rows behind those of the overview's sizes that come from the snapshot."""
        return {}

    def alarms(self) -> Sequence[Alarm]:
        """For the front page."""
        return ()

    def metrics(self) -> Iterable[Metric]:
        """Its own figures for /metrics, read from the database."""
        return ()

    @abstractmethod
    def create_demo(self, progress: Progress) -> None:
        """Store a small generated data set. A full build follows."""

    @abstractmethod
    def evaluate(self, subject: str | None, progress: Progress) -> Listing:
        """Score each method, baselines included, on the site's own data."""

    @abstractmethod
    def exports(self) -> Mapping[str, Callable[[], Listing]]:
        """Each table by name, in the form that its importer reads."""


_registered: dict[str, Domain[Any]] = {}


def register[D: Domain[Any]](domain: D) -> D:
    _registered[domain.name] = domain
    return domain


def every() -> list[Domain[Any]]:
    return list(_registered.values())


def named(name: str) -> Domain[Any]:
    return _registered[name]
