"""A site's robots.txt, as RFC 9309 reads it."""

import re

from protego import Protego

PRODUCT_TOKEN = "Recsite"
_AGENT_LINE = re.compile(r"(?im)(?:^|(?<=\r))[ \t]*user[- ]?agent[ \t]*:[ \t]*([\w*-]*)[^\r\n]*")


class Robots:
    def __init__(self, content: bytes = b"") -> None:
        text = content.decode("utf-8-sig", "replace")
        self._rules = Protego.parse(_AGENT_LINE.sub(_ours_or_another, text))

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, PRODUCT_TOKEN)

    @property
    def delay(self) -> float:
        return self._rules.crawl_delay(PRODUCT_TOKEN) or 0

    @property
    def sitemaps(self) -> list[str]:
        return list(self._rules.sitemaps)


def _ours_or_another(line: re.Match[str]) -> str:
    """Only our whole token names us. Protego would also take a part of it, such as "rec"."""
    is_ours = line[1].lower() in (PRODUCT_TOKEN.lower(), "*")
    return f"User-agent: {line[1] if is_ours else 'another'}"
