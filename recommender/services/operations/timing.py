"""How soon the model learns from new measurements. Until then they are overlaid."""

from collections.abc import Collection, Mapping
from datetime import timedelta

from django.db.models import Count

from recommender.services.constants import METRICS, SERVICES
from recommender.services.models import Measurement
from recommender.services.operations.catalogue import Kind
from recsite.core.domains import Summary
from recsite.core.snapshots import backlog, changes, published

# Commands can run with no worker to compact, so what waits stays a small share of what was learned.
MOST_WAITING_SHARE, MOST_WAITING = 0.02, 10_000
# With fewer cells, a build takes about a second.
LEAST_CELLS_TO_WAIT = 10_000


def compaction_age() -> timedelta:
    """Others learn from a caller's calls at the next compaction, so a small site has one soon."""
    return timedelta(seconds=min(5 + _summary().get("pairs", 0) / 1_000, 600))


def rows_that_can_wait(summary: Summary) -> int:
    """None can, once a metric's share is taken up by the calls that are waiting."""
    waiting = Measurement.objects.filter(pk__gt=summary.get("last_call", 0))
    counts = waiting.aggregate(**{f"{metric}s": Count(metric) for metric in METRICS})
    for metric, count in zip(METRICS, counts.values(), strict=True):
        if count > _share_of(summary["trained"].get(metric, {}).get("cells", 0)):
            return 0
    return _share_of(summary["pairs"])


def ask_for_build_if_worth(calls: int, described: Mapping[Kind, Collection[str]]) -> None:
    """End an import that stored so many calls, and changed the details of these ids.

    A build that the log asks for keeps what still fits, where any other starts from nothing.
    """
    if backlog.lacks_an_import(SERVICES):
        return
    learned, rows = Measurement.objects.filter(pk__lte=_summary().get("last_call", 0)), calls
    for kind, ids in described.items():
        # Where somebody is bears on all that was learned from their calls.
        theirs = learned.filter(**{f"{kind._meta.model_name}__public_id__in": ids})
        rows += max(theirs[: MOST_WAITING + 1].count(), len(ids))
    if backlog.is_worth_a_build(SERVICES, rows):
        with changes.writing(SERVICES) as entry:
            entry.require_rebuild()


def _summary() -> Summary:
    newest = published.newest(SERVICES)
    return newest.summary if newest else {}


def _share_of(cells: int) -> int:
    share = min(int(MOST_WAITING_SHARE * cells), MOST_WAITING)
    return share if cells >= LEAST_CELLS_TO_WAIT else 0
