from collections.abc import Sequence
from typing import NamedTuple


class Document(NamedTuple):
    """What the engine knows of a post."""

    title: str
    text: str
    code: str = ""
    tags: Sequence[str] = ()
    time: float = 0.0  # Seconds since 1970, or 0 if unknown.
    language: str = ""  # Detected if empty.
    edition: str = ""  # Of a site that publishes its posts again for each language.

    @property
    def texts(self) -> tuple[str, str, str]:
        return self.title, self.text, self.code
