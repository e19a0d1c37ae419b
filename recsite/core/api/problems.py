"""The one shape of API errors: RFC 9457 problem details."""

import errno
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from http import HTTPStatus
from itertools import islice
from typing import Any

from django.core.exceptions import DisallowedHost, RequestDataTooBig, SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpResponse, JsonResponse, UnreadablePostError
from django.urls import Resolver404
from rest_framework.exceptions import APIException, ValidationError

from recsite.core import limits
from recsite.core.errors import UserError

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
RETRY_AFTER_SECONDS = 2
ERRORS_LISTED = 20
# Postgres's codes. It is read-only in a failover, and on managed hosts that are short of disk.
DISK_FULL, READ_ONLY, LOCK_TIMEOUT = "53100", "25006", "55P03"


@dataclass
class Problem:
    status: int
    detail: str
    errors: list[dict[str, str]] = field(default_factory=list)

    @property
    def title(self) -> str:
        return HTTPStatus(self.status).phrase

    @property
    def headers(self) -> dict[str, str]:
        if self.status == HTTPStatus.UNAUTHORIZED:
            return {"WWW-Authenticate": "Bearer"}
        if self.status == HTTPStatus.SERVICE_UNAVAILABLE:
            return {"Retry-After": str(RETRY_AFTER_SECONDS)}
        return {}

    def response(self) -> HttpResponse:
        body = {"type": "about:blank", "title": self.title, "status": self.status}
        body |= {"detail": self.detail} | ({"errors": self.errors} if self.errors else {})
        return JsonResponse(body, status=self.status, content_type=MEDIA_TYPE, headers=self.headers)


def foreseen(error: Exception) -> Problem | None:
    """A mistake or an outage, in words that are safe to show."""
    if isinstance(error, UserError):
        return Problem(error.status, str(error))
    if _is_disk_full(error):
        logger.error("The disk is full: %s", error)
        return Problem(507, "The disk is full. Nothing was stored.")
    if _sqlstate(error) == LOCK_TIMEOUT or _sqlite_error(error) == "SQLITE_BUSY":
        logger.error("Gave up waiting for a lock in the database: %s", error)
        return Problem(503, "The database is locked by a long write, such as a restore.")
    if isinstance(error, OperationalError | InterfaceError) or _sqlstate(error) == READ_ONLY:
        logger.error("The database failed: %s", error)
        return Problem(503, "The database is not available.")
    return None


def describe(error: Exception) -> Problem:
    match error:
        case ValidationError():
            errors = list(islice(_field_errors(error.detail), ERRORS_LISTED))
            first = errors[0]
            detail = f"{first['field']}: {first['detail']}" if first["field"] else first["detail"]
            return Problem(400, detail, errors)
        case APIException():
            return Problem(error.status_code, str(error.detail))
        case Resolver404():
            return Problem(404, "There is no such route. Routes have no trailing slash.")
        case Http404():
            return Problem(404, str(error))
        case DisallowedHost():
            return Problem(400, "This host name is not served. See RECSITE_PUBLIC_URL.")
        case RequestDataTooBig():
            return Problem(
                413, f"The request is larger than {limits.REQUEST_BYTES // limits.MB} MB."
            )
        case SuspiciousOperation() | UnreadablePostError():
            return Problem(400, "The request is malformed, or has too many parts.")
    if problem := foreseen(error):
        return problem
    logger.error("A request failed", exc_info=error)
    return Problem(500, "The server failed. Its log has the details.")


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse:
    return describe(error).response()


def _is_disk_full(error: Exception) -> bool:
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or _sqlite_error(error) == "SQLITE_FULL"
        or _sqlstate(error) == DISK_FULL
    )


def _sqlite_error(error: Exception) -> str | None:
    return getattr(error.__cause__, "sqlite_errorname", None)


def _sqlstate(error: Exception) -> str | None:
    return getattr(error.__cause__, "sqlstate", None)


def _field_errors(detail: Any, path: str = "") -> Iterator[dict[str, str]]:
    if isinstance(detail, str):
        yield {"field": path.lstrip("."), "detail": detail}
        return
    for key, inner in detail.items() if isinstance(detail, dict) else enumerate(detail):
        if key == "non_field_errors" or (isinstance(key, int) and isinstance(inner, str)):
            yield from _field_errors(inner, path)
        else:
            yield from _field_errors(
                inner, path + (f"[{key}]" if isinstance(key, int) else f".{key}")
            )
