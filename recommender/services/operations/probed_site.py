"""The site that a probe reports to, over its API."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib import request
from urllib.error import HTTPError
from urllib.parse import parse_qs, urlencode, urlsplit

from recommender.services.operations.probing import NETWORK_ERRORS, Target, http_opener, reason
from recommender.services.serving.addresses import BaseUrl
from recsite.core.errors import UserError
from recsite.core.limits import PAGE_SIZE, REQUEST_BYTES

WAIT_SECONDS = 60


class SiteError(UserError):
    """The site could not be reached, or refused. It may work later."""


class ProbedSite:
    def __init__(self, url: str, key: str) -> None:
        self.url, self._key = url, key

    def targets(self, category: str) -> list[Target]:
        """The category's enabled services: any probe can add a drained one."""
        found, after = [], "0"
        while after:
            query = urlencode({"category": category, "limit": PAGE_SIZE, "after": after})
            page = self._ask(f"services?{query}", None, "check_path", "did not list the services")
            found += [
                Target(each["service"], url.to_check(page["check_path"]), bool(page["check_path"]))
                for each in page["results"]
                if each["enabled"] and (url := BaseUrl.parse(each["url"] or each["service"]))
            ]
            # Only the position is taken from the link, so that the key goes nowhere else.
            [after] = parse_qs(urlsplit(page["next"] or "").query).get("after", [""])
        if not found:
            raise SiteError(f"No service with a web address is enabled in {category!r}.")
        return found

    def send(self, rows: Sequence[dict[str, Any]]) -> str:
        """Returns the site's note on them, if it has one."""
        body = json.dumps(rows, default=datetime.isoformat).encode()
        answer = self._ask("measurements?unit=s", body, "stored", "did not take the measurements")
        return answer.get("note", "")

    def _ask(self, route: str, body: bytes | None, expected: str, failure: str) -> dict[str, Any]:
        url = f"{self.url.rstrip('/').removesuffix('/api/v1')}/api/v1/{route}"
        asking = request.Request(url, body, {"Content-Type": "application/json"})
        # A redirect must not take the key to another host.
        asking.add_unredirected_header("Authorization", f"Bearer {self._key}")
        try:
            with http_opener().open(asking, timeout=WAIT_SECONDS) as response:
                answer = json.loads(response.read(REQUEST_BYTES))
            if not isinstance(answer, dict) or expected not in answer:
                raise ValueError("it did not answer as Recsite does")
        except NETWORK_ERRORS as error:
            is_final = isinstance(error, HTTPError) and error.code in (401, 403)
            kind = UserError if is_final else SiteError
            raise kind(f"{self.url} {failure}: {_refusal(error)}") from None
        return answer


def _refusal(error: Exception) -> str:
    if isinstance(error, HTTPError):
        with suppress(*NETWORK_ERRORS, KeyError, TypeError):
            return str(json.loads(error.read(REQUEST_BYTES))["detail"])
    return reason(error)
