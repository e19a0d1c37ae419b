"""The model as ranked answers see it. Movies are numbers.

`allowed` has a flag for every movie, and `excluded` lists more to leave out. A shorter list is the
start of a longer one, since pages are slices.
"""

import numpy as np

from recommender.movies.engine.item_model.links import Model
from recommender.movies.engine.item_model.pipeline import Adviser
from recommender.movies.engine.item_model.traits import Traits
from recommender.movies.engine.ranked import History, RankedList
from recommender.movies.engine.user_knn.likes import LiveLikes
from recommender.movies.serving.movie_table import MovieTable
from recsite.ml.arrays import frozen


class Scorer:
    def __init__(self, model: Model, likes: LiveLikes, movies: MovieTable) -> None:
        self.model, self._likes, self._movies = model, likes, movies
        self._adviser = Adviser(model, likes, self._traits)

    def recommend(
        self, history: History, excluded: np.ndarray, allowed: np.ndarray, count: int
    ) -> RankedList:
        """No movie of the history is in the list."""
        if len(history.dislikes) or len(history.seen):
            excluded = frozen(np.concatenate([excluded, history.dislikes, history.seen]))
        return self._adviser.recommend(history.likes, excluded, allowed, count)

    def similar(
        self, movie: int, excluded: np.ndarray, allowed: np.ndarray, count: int
    ) -> RankedList:
        return self._adviser.similar(movie, excluded, allowed, count)

    def popularity(self) -> np.ndarray:
        """Each movie's count of likes."""
        return self._likes.popularity[: self._movies.end]

    def trend(self) -> np.ndarray:
        """How much each movie has been liked of late. With no times, that is its popularity."""
        return self.popularity()

    def _traits(self) -> Traits:
        movies = self._movies
        if Traits not in movies.derived:
            movies.derived[Traits] = Traits.of(movies.years, movies.genres)
        return movies.derived[Traits]
