"""The console's front page: a card for each recommender that the viewer may look at."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest
from django.utils import timezone

from recsite.core import domains, jobs
from recsite.core.admin.access import open_pages
from recsite.core.admin.jobs import visible_jobs
from recsite.core.domains import Domain
from recsite.core.models import IS_PREVIEW, Job
from recsite.core.snapshots import changes, published

# Counting a larger table would slow the page, so its figure comes from the snapshot.
MOST_COUNTED = 100_000
# Long enough that Friday's failure is seen on Monday, or after a week away.
FAILURES_SHOWN_FOR = timedelta(days=10)
JOBS_SHOWN = 3


def context(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    cards = [
        _card(request, domain) | {"pages": pages}
        for domain in domains.every()
        if (pages := open_pages(request, domain.pages))
    ]
    return context | {"title": "Overview", "cards": cards}


def _card(request: HttpRequest, domain: Domain[Any]) -> dict[str, Any]:
    snapshot = published.newest(domain.name)
    overview = domain.overview(snapshot.summary if snapshot else {})
    waiting = changes.waiting(domain.name, snapshot.position if snapshot else 0)
    is_behind = bool(waiting.size or waiting.rebuild_asked)
    its_jobs = visible_jobs(request).filter(domain=domain.name).order_by("-created")
    its_jobs = its_jobs.exclude(IS_PREVIEW)
    failed = its_jobs.filter(
        state=Job.State.FAILED, finished__gt=timezone.now() - FAILURES_SHOWN_FOR
    )
    return {
        "domain": domain,
        "overview": overview,
        "figures": _figures(domain, overview.sizes, is_behind),
        "snapshot": snapshot,
        "waiting": waiting,
        "imports": its_jobs.filter(state__in=jobs.UNFINISHED).exclude(upload="")[:JOBS_SHOWN],
        "failed_jobs": failed[:JOBS_SHOWN],
    }


def _figures(
    domain: Domain[Any], sizes: dict[str, int], is_behind: bool
) -> dict[str, tuple[str, str]]:
    """Each size, with a remark if it may not be the true one."""
    figures, counted = {}, domain.counted()
    for name, size in sizes.items():
        if name not in counted:
            figures[name] = f"{size:,}", ""
        elif size > MOST_COUNTED:
            figures[name] = f"{size:,}", "at the last build" if is_behind else ""
        elif (count := counted[name][: MOST_COUNTED + 1].count()) > MOST_COUNTED:
            figures[name] = f"over {MOST_COUNTED:,}", "being built"
        else:
            figures[name] = f"{count:,}", ""
    return figures
