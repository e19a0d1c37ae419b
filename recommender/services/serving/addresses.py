"""Building addresses beneath a service's URL, in a way that cannot leave it."""

import re
import string
import unicodedata
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

# A plus is escaped too, since object stores read it as a space.
_SAFE_IN_PATH = "/:@=!$&'()*"
_SAFE_IN_QUERY = "%/:@=!$&'()*+,;?[]"
_SAFE_IN_OWN_URL = "".join(sorted(set(string.punctuation) - set('"<>\\^`{|}')))
# Some servers take a backslash for a slash, and some drop trailing spaces or what follows `;`.
_LEADS_UPWARDS = re.compile(r"(?:^|[/\\])\s*\.\s*\.[.\s]*(?:$|[/\\;?#])|[\x00-\x1f\x7f]")
_MOST_DECODINGS = 4


class BaseUrl(NamedTuple):
    """A service's address, in ASCII."""

    root: str
    query: str

    @classmethod
    def parse(cls, url: str) -> BaseUrl | None:
        """None unless it is a web address that may be shown to anybody."""
        try:
            parts = urlsplit(url)
            host = parts.netloc.encode("idna").decode()
            is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            return None
        # This leaves out a user name and password.
        if not is_web or not re.fullmatch(r"[\w.:\[\]-]+", host):
            return None
        path, query = (quote(each, _SAFE_IN_OWN_URL) for each in (parts.path, parts.query))
        return cls(f"{parts.scheme}://{host}{path}", query)

    def beneath(self, path: str = "", query: str = "") -> str:
        """The path and query come from `safe_path` and `safe_query`."""
        address = f"{self.root.removesuffix('/')}/{path}" if path else self.root
        query = f"{self.query}&{query}" if self.query and query else self.query or query
        return f"{address}?{query}" if query else address

    def to_check(self, check_path: str) -> str:
        path, _, query = check_path.partition("?")
        return self.beneath(safe_path(unquote(path)), safe_query(query.encode()))


def safe_path(path: str) -> str:
    """Escape a decoded path. Raises ValueError if any server might read it as leading upwards."""
    reading = path
    for _ in range(_MOST_DECODINGS):
        if _LEADS_UPWARDS.search(reading):
            break
        if (again := unicodedata.normalize("NFKC", unquote(reading))) == reading:
            return quote(path.lstrip("/"), _SAFE_IN_PATH)
        reading = again
    raise ValueError(path)


def safe_query(query: bytes) -> str:
    """Escape only what could not stand in a header."""
    return quote(query, _SAFE_IN_QUERY)
