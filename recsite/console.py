"""The admin's sidebar, and the name of the command that runs the site."""

import shutil
import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from recsite.core import domains
from recsite.core.admin.access import open_pages
from recsite.core.domains import Page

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
    offered = [(title, open_pages(request, pages)) for title, pages in groups]
    links = {page: reverse(page.route) for _, pages in offered for page in pages}
    here = max(filter(request.path.startswith, links.values()), key=len, default=None)

    def item(page: Page) -> dict[str, Any]:
        link = links[page]
        return {"title": page.title, "icon": page.icon, "link": link, "active": link == here}

    return [{"title": title, "items": list(map(item, pages))} for title, pages in offered if pages]
