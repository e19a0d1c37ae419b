"""The ways in which a fetch fails."""

import re

from recsite.core.errors import UserError

_SECRET = re.compile(r"(?<=[?&])([\w-]*(?:key|token|secret|auth|pass|sig)[\w-]*=)[^&]*", re.I)


class FetchError(UserError):
    """An address could not be fetched. Others may still work."""


class UnreachableError(FetchError):
    """The server gave no answer, or said that it is at fault."""


class RefusedError(FetchError):
    """Asking again would get the same answer."""


class DisallowedError(RefusedError):
    """The site's robots.txt forbids it."""


class SignInError(RefusedError):
    """The address is not for the public."""


class SlowDownError(UserError):
    """The site asks for a longer pause than is worth waiting out, so this visit must end."""

    def __init__(self, host: str, seconds: float) -> None:
        super().__init__(f"{host} asks not to be fetched for {seconds:.0f} seconds.")
        self.seconds = seconds


def shown(url: str) -> str:
    """An address for a message, without the query, which may hold a key."""
    return url.partition("?")[0]


def shown_with_query(url: str) -> str:
    """For a message about the query itself. What could be a key is left out."""
    return _SECRET.sub(r"\1…", url)
