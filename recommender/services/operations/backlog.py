"""How much an import may leave for the next fold, and so end without a build.

Commands can run with no worker to fold. So what waits stays a small share of what was learned.
"""

from collections.abc import Iterable

from recommender.services.constants import SERVICES
from recommender.services.models import Measurement
from recsite.core.snapshots import changes, published

# Every worker has to reread what is overlaid.
MOST_OVERLAID = 10_000
MOST_WAITING_SHARE = 0.02
# With fewer cells, a build takes about a second.
LEAST_CELLS_TO_WAIT = 10_000


def room_for_calls(metrics: Iterable[str]) -> int:
    """For measurements of these metrics."""
    if not (snapshot := published.newest(SERVICES)) or "last_call" not in snapshot.summary:
        return 0
    summary = snapshot.summary
    learned = [summary["trained"].get(metric, {}).get("cells", 0) for metric in metrics]
    if (cells := min(learned, default=summary["pairs"])) < LEAST_CELLS_TO_WAIT:
        return 0
    waiting = Measurement.objects.filter(pk__gt=summary["last_call"])[:MOST_OVERLAID]
    return _share_of(cells) - waiting.count()


def room_for_details(kind: str) -> int:
    """For the details of "callers" or "services"."""
    snapshot = published.newest(SERVICES)
    if not snapshot or snapshot.summary["pairs"] < LEAST_CELLS_TO_WAIT:
        return 0
    return _share_of(snapshot.summary[kind]) - changes.waiting(SERVICES, snapshot.position).size


def _share_of(learned: int) -> int:
    return min(int(MOST_WAITING_SHARE * learned), MOST_OVERLAID)
