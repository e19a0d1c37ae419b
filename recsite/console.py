"""The admin's front page and sidebar."""

import shutil
import sys
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from recsite.core import domains
from recsite.core.domains import Page
from recsite.core.models import Job
from recsite.core.snapshots import changes, published

SITE_PAGES = [
    Page("Jobs", "schedule", "admin:core_job_changelist"),
    Page("API keys", "key", "admin:core_apikey_changelist"),
    Page("Administrators", "shield_person", "admin:auth_user_changelist"),
    Page("API reference", "api", "docs"),
]


def command_name() -> str:
    """How the operator started this process, for the commands that we print."""
    if Path(sys.argv[0]).name == "manage.py":
        return f"{_from_here(sys.executable)} {sys.argv[0]}"
    return "recsite" if shutil.which("recsite") else _from_here(sys.argv[0])


def _from_here(program: str) -> str:
    path = Path(program)
    return str(path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path)


def site_context(request: HttpRequest) -> dict[str, Any]:
    return {"is_demo": settings.DEMO}


def navigation(request: HttpRequest) -> list[dict[str, Any]]:
    groups = [(domain.title, domain.pages) for domain in domains.every()] + [("Site", SITE_PAGES)]
    links = {page: reverse(page.route) for _, pages in groups for page in pages}
    here = max(filter(request.path.startswith, links.values()), key=len, default=None)

    def item(page: Page) -> dict[str, Any]:
        link = links[page]
        return {"title": page.title, "icon": page.icon, "link": link, "active": link == here}

    return [{"title": title, "items": list(map(item, pages))} for title, pages in groups]


def front_page(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    failed = Job.objects.filter(
        state=Job.State.FAILED, finished__gt=timezone.now() - timedelta(days=1)
    )
    cards = [
        {
            "domain": domain,
            "overview": domain.overview(snapshot.summary if snapshot else {}),
            "snapshot": snapshot,
            "waiting": changes.waiting(domain.name, snapshot.position if snapshot else 0),
            "failed_jobs": failed.filter(domain=domain.name).order_by("-finished")[:3],
        }
        for domain in domains.every()
        for snapshot in [published.newest(domain.name)]
    ]
    return context | {"title": "Overview", "cards": cards}
