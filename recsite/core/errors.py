"""Failures that are explained to the user. Each interface shows them in its own way."""

from collections.abc import Mapping
from typing import Any


class UserError(Exception):
    """A mistake in what was asked or given. The message is one line that names the cause."""

    status = 400
    # What had been found out by then. A failed job keeps it as its report.
    findings: Mapping[str, Any] = {}


class NotFoundError(UserError):
    status = 404


class ConflictError(UserError):
    status = 409


class TooLargeError(UserError):
    status = 413


class UnavailableError(UserError):
    """Nothing is wrong with the request, and it will work later."""

    status = 503


class NewerVersionError(UnavailableError):
    """This host has met the work of a later version, and would answer wrongly if it went on."""

    def __init__(self, event: str) -> None:
        super().__init__(f"{event} by a later version of Recsite. Upgrade this host.")
