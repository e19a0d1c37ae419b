"""A whole front page: rows of movies, with none twice."""

from collections.abc import Callable
from functools import partial

import numpy as np

from recommender.movies.engine.history import LIKE, SEEN, History
from recommender.movies.engine.item_model.pipeline import Pipeline
from recommender.movies.engine.ranked import RankedList
from recommender.movies.engine.user_knn.overlay import NO_MOVIES
from recommender.movies.serving.charts import chart
from recommender.movies.serving.movie_table import MovieTable
from recommender.movies.serving.results import HomeRow, described
from recsite.ml.arrays import frozen

# A favourite genre is judged by this many of the latest movies.
RECENT_MOVIES = 100

Ranking = Callable[[np.ndarray, np.ndarray, int], RankedList]


def front_page(
    pipeline: Pipeline,
    movies: MovieTable,
    history: History,
    excluded: np.ndarray,
    allowed: np.ndarray,
    limit: int,
) -> list[HomeRow]:
    """Each row takes the best of what the rows above it have left. An empty row is left out."""
    free, rows = allowed.copy(), []
    free[np.concatenate([excluded, history.movies])] = False

    def add(row: str, title: str, rank: Ranking, eligible: np.ndarray = free) -> None:
        ranked = rank(NO_MOVIES, frozen(eligible), limit)
        free[ranked.movies] = False
        if len(ranked.movies):
            rows.append(HomeRow(row, title, described(ranked, movies)))

    personal = partial(pipeline.recommend, history)
    liked = history.movies_of(LIKE)
    if watched := (liked if len(liked) else history.movies_of(SEEN))[-RECENT_MOVIES:].tolist():
        add("for_you", "For you", personal)
        title = movies.details(watched[-1]).title or movies[watched[-1]]
        add("because", f"Because you watched {title}", partial(pipeline.similar, watched[-1]))
    add("trending", "Trending", partial(chart, "trending", pipeline, movies))
    add("new", "New", partial(chart, "new", pipeline, movies))
    if (genre := _favourite_genre(movies, watched, free, limit)) is not None:
        of_genre = np.zeros_like(free)
        of_genre[movies.genres.movies_with(genre)] = True
        name = movies.genres.names[genre]
        add("genre", f"{name} for you" if watched else name, personal, free & of_genre)
    add("popular", "Popular", partial(chart, "popular", pipeline, movies))
    return rows


def _favourite_genre(
    movies: MovieTable, watched: list[int], free: np.ndarray, limit: int
) -> int | None:
    """Among the genres that best fill a row, the most watched. With no history, the largest."""
    left = movies.genres.counts(free)
    if not left.any():
        return None
    labels = np.concatenate([NO_MOVIES, *map(movies.genres.of, watched)])
    # A genre that half of all movies have says little about anybody.
    rarity = np.log1p(free.sum() / left.clip(1))
    liking = np.bincount(labels, minlength=len(left)) * rarity
    return int(np.lexsort((-left, -liking, -left.clip(max=limit)))[0])
