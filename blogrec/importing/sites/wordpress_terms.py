"""Names the tags and categories that a reply of WordPress's API gave only by number."""

import json
from collections import defaultdict

from blogrec.importing.formats.markup import plain_line
from blogrec.importing.formats.records import Entry, dig_list, dig_text
from blogrec.importing.sites.visit import Visit
from blogrec.serving.addresses import with_query
from recsite.core.fetching.errors import FetchError, shown

TERMS_PER_REQUEST = 100


class TermNames:
    """Each term is asked for once in a visit."""

    def __init__(self, visit: Visit, posts_url: str) -> None:
        self._visit, self._posts_url = visit, posts_url
        self._names: dict[tuple[str, str], str] = {}

    def complete(self, entries: list[Entry]) -> None:
        wanted = defaultdict(list)
        for term in sorted({term for entry in entries for term in entry.unnamed_terms}):
            if term not in self._names:
                self._names[term] = ""
                wanted[term[0]].append(term[1])
        for kind, numbers in wanted.items():
            for first in range(0, len(numbers), TERMS_PER_REQUEST):
                self._fetch(kind, numbers[first : first + TERMS_PER_REQUEST])
        for entry in entries:
            entry.tags = [*entry.tags, *(self._names[term] for term in entry.unnamed_terms)]

    def _fetch(self, kind: str, numbers: list[str]) -> None:
        route = self._posts_url.partition("/wp/v2/")[0] + f"/wp/v2/{kind}"
        url = with_query(route, include=",".join(numbers), per_page=TERMS_PER_REQUEST)
        try:
            found = json.loads(self._visit.fetcher.get(url).require_ok().body)
        except FetchError, ValueError, RecursionError:
            self._visit.problems.append(f"Some posts lack {kind}, as {shown(url)} was not read.")
            return
        for term in dig_list([found], 0):
            self._names[kind, dig_text(term, "id")] = plain_line(dig_text(term, "name"))
