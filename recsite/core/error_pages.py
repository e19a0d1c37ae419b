"""What a browser is shown when a request fails. These pages need no database."""

from typing import Any

from django.conf import settings
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.template.loader import render_to_string

from recsite.core import limits
from recsite.core.api import problems
from recsite.core.api.problems import Problem


def page_for(problem: Problem, title: str = "") -> HttpResponse:
    context = {"title": title or problem.title, "detail": problem.detail, "is_demo": settings.DEMO}
    page = render_to_string("core/failure.html", context)
    return HttpResponse(page, status=problem.status, headers=problem.headers)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, BadRequest | MultiPartParserError):
        return page_for(Problem(400, "The request is malformed, or was cut short."))
    return page_for(problems.describe(exception))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = (
        "Your role does not allow this, so nothing was changed. An administrator can change it."
    )
    return page_for(Problem(403, detail), "Not allowed")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return page_for(Problem(404, "There is no page at this address."))


def server_error(request: HttpRequest) -> HttpResponse:
    return page_for(Problem(500, "The server failed. Its log has the details."))


def form_expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Django's check against forged forms has failed."""
    if reason.startswith(("Origin", "Referer")):
        advice = (
            "It did not come from the address at which this site expects its console."
            " Behind a proxy, set RECSITE_PUBLIC_URL to the address in the browser."
        )
    else:
        advice = "Go back, reload its page and send it again. The console needs cookies."
    return page_for(Problem(403, f"Nothing was changed. {advice}"), "The form was not accepted")


def locked_out(request: HttpRequest, *_: Any) -> HttpResponse:
    seconds = int(limits.LOGIN_LOCKOUT.total_seconds())
    detail = (
        f"Signing in from your address has failed {limits.LOGIN_FAILURES} times, so it is paused"
        f" for {seconds // 60} minutes, even with the right password. If you have forgotten yours,"
        " an administrator can set a new one, as can the changepassword command on the server."
    )
    page = page_for(Problem(429, detail), "Too many attempts")
    page["Retry-After"] = seconds
    return page
