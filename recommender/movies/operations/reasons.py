"""Why a movie is in a list, in words for its reader."""

from collections.abc import Sequence

from recommender.movies.constants import MOVIES
from recsite.core.snapshots import live
from recsite.core.snapshots.changes import LogState
lazy from recommender.movies.serving.results import Recommendation

# By basis: what stands before the movies that a result rests on, and what is said with none.
LEADS = {"likes": "For fans of", "viewings": "For viewers of", "genres": "Similar to"}
ALONE = {"trending": "Trending", "new": "New", "popular": "Popular"}


def in_words(found: Sequence[Recommendation], state: LogState | None = None) -> list[str]:
    with live.serving(MOVIES, state) as recommender:
        titles = [
            [recommender.title_of(movie) or movie for movie in because]
            for each in found
            for because in [filter(recommender.has_movie, each.because)]
        ]
    return [_phrase(each.basis, named) for each, named in zip(found, titles, strict=True)]


def _phrase(basis: str, titles: list[str]) -> str:
    if not titles:
        return ALONE.get(basis, "Recommended")
    listed = " and ".join(filter(None, [", ".join(titles[:-1]), titles[-1]]))
    return f"{LEADS.get(basis, LEADS['likes'])} {listed}"
