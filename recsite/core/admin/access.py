"""Which pages a member of staff may open, so that no link leads to a refusal."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from django.http import HttpRequest
from django.urls import resolve, reverse

from recsite.core.domains import Page

# Django's own pages of a model, by the end of their names, and the permission that opens each.
MODEL_PAGES = {
    "changelist": "view_or_change",
    "change": "view_or_change",
    "add": "add",
    "delete": "delete",
}


def has_rights(request: HttpRequest, *permissions: str) -> bool:
    """Each is named in full, as "auth.change_user"."""
    account: Any = request.user
    return account.has_perms(permissions)


def may_open(request: HttpRequest, url: str) -> bool:
    """For a path on this site. It asks the check that the page itself makes."""
    match = resolve(urlsplit(url).path)
    view: Any = match.func
    if hasattr(view, "permits"):
        return view.permits(request)
    permission = MODEL_PAGES.get((match.url_name or "").rpartition("_")[2])
    if permission and hasattr(view, "model_admin"):
        return getattr(view.model_admin, f"has_{permission}_permission")(request)
    return True


def open_pages(request: HttpRequest, pages: Iterable[Page]) -> list[Page]:
    return [page for page in pages if may_open(request, reverse(page.route))]
