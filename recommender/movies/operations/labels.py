"""The genres and tags that the catalogue uses, for a site's menus."""

from collections.abc import Mapping
from typing import NamedTuple

from recommender.movies.constants import MOVIES
from recsite.core.snapshots import live
from recsite.core.snapshots.changes import LogState


class Label(NamedTuple):
    name: str
    movies: int


def genres(part: str = "", state: LogState | None = None) -> list[Label]:
    with live.serving(MOVIES, state) as recommender:
        counts = recommender.genre_counts()
    return _containing(counts, part)


def tags(part: str = "", state: LogState | None = None) -> list[Label]:
    with live.serving(MOVIES, state) as recommender:
        counts = recommender.tag_counts()
    return _containing(counts, part)


def _containing(counts: Mapping[str, int], part: str) -> list[Label]:
    wanted = part.casefold()
    return [Label(*each) for each in counts.items() if wanted in each[0].casefold()]
