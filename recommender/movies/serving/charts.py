"""The lists that are the same for everybody."""

from datetime import UTC, datetime

import numpy as np

from recommender.movies.constants import CHARTS
from recommender.movies.engine.item_model.features import DAYS_PER_YEAR
from recommender.movies.engine.item_model.pipeline import Pipeline
from recommender.movies.engine.ranked import RankedList, highest
from recommender.movies.serving.movie_table import MovieTable


def chart(
    name: str,
    pipeline: Pipeline,
    movies: MovieTable,
    excluded: np.ndarray,
    allowed: np.ndarray,
    count: int,
) -> RankedList:
    if name not in CHARTS:
        raise ValueError(f"The chart must be one of {', '.join(CHARTS)}, not {name!r}.")
    eligible = allowed.copy()
    eligible[excluded] = False
    if name == "new":
        scores = _release_years(movies, datetime.now(UTC).toordinal())
        eligible &= scores > 0
    else:
        scores = (pipeline.trend if name == "trending" else pipeline.popularity)(movies.end)
    best = highest(scores, eligible, count)
    no_reasons = np.empty((len(best), 0), np.int32)
    return RankedList(best, scores[best].astype(float), no_reasons, [name] * len(best))


def _release_years(movies: MovieTable, today: int) -> np.ndarray:
    """With fractions, and zero for a movie that is undated or not out. A bare year is its start."""
    key = "release years", today
    if key not in movies.derived:
        new_years = (movies.years - 1970).astype("datetime64[Y]").astype("datetime64[D]")
        first_days = (new_years - np.datetime64("0000-12-31")).astype(np.int64)
        days = np.where(movies.released > 0, movies.released, first_days)
        is_out = (movies.years > 0) & (days <= today)
        movies.derived[key] = np.where(is_out, 1 + days / DAYS_PER_YEAR, 0).round(3)
    return movies.derived[key]
