"""Failures that are explained to the user. Every door shows them in its own way."""


class UserError(Exception):
    """A mistake in what was asked or given. The message is one line that names the cause."""

    status = 400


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
