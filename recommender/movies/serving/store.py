"""What a recommender holds: a snapshot's arrays, and the changes that were made since."""

from collections.abc import Mapping
from functools import partial
from threading import RLock
from typing import Any, Self

import numpy as np

from recommender.movies.engine.history import Histories, History
from recommender.movies.engine.item_model.features import ItemFeatures
from recommender.movies.engine.item_model.model import Model
from recommender.movies.engine.item_model.pipeline import Pipeline
from recommender.movies.engine.user_knn.index import Index, Layout
from recommender.movies.engine.user_knn.likes import LiveLikes
from recommender.movies.serving.contents import FORMAT_VERSION, HISTORIES, Contents
from recommender.movies.serving.formats import in_current_format
from recommender.movies.serving.ids import IdTable, Names
from recommender.movies.serving.movie_table import MovieTable
from recommender.movies.serving.results import UnknownUserError
from recsite.ml import bundles
from recsite.ml.arrays import frozen
lazy from recommender.movies.engine.item_model.training import train


class Store:
    FORMAT_VERSION = FORMAT_VERSION
    layout = Layout()

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._lock = RLock()
        self._open(arrays)

    def _open(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = arrays = {name: frozen(array) for name, array in arrays.items()}
        self._users, self._movies = IdTable(arrays, "user"), MovieTable(arrays)
        self._likes = LiveLikes(Index.from_arrays(arrays), self.layout)
        self._names = Names(self._users.__getitem__)
        self._histories = bundles.unpack(Histories, arrays, HISTORIES)
        self._changed_histories: dict[int, History] = {}
        # Removed movies stay in the histories, and the withdrawn ones in the index too.
        self._removed: list[int] = []
        self._withdrawn: list[int] = []
        model = Model.from_arrays(arrays)
        self._pipeline = model and Pipeline(model, self._likes, partial(_features, self._movies))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Open what `to_arrays` gave. The arrays are neither copied nor written to."""
        return cls(in_current_format(arrays, cls.layout))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Flat numeric arrays, with every change included. The model is kept as it was learned."""
        with self._lock:
            users, movies, likes = self._users, self._movies, self._likes
            if not (
                likes.overlay.slots or users.changed or movies.changed or self._changed_histories
            ):
                return dict(self._arrays)
            return Contents(
                users.all(),
                users.numbers().tolist(),
                movies.all(),
                movies.numbers().tolist(),
                list(map(movies.details, range(movies.end))),
                likes.rows(users.end),
                likes.popularity[: movies.end],
                self._histories,
                self._changed_histories,
                self._model(),
            ).pack(self.layout)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.to_arrays(),)

    def train(self) -> None:
        """Tune and learn the model from the likes as they are. The first recommendation does it."""
        with self._lock:
            arrays = self.to_arrays()
            histories = bundles.unpack(Histories, arrays, HISTORIES)
            learned = train(histories, _features(MovieTable(arrays))).to_arrays()
            self._open(Model.without(arrays) | learned)

    @property
    def needs_training(self) -> bool:
        """Whether there is no model, or the likes have changed enough to be worth a new one."""
        with self._lock:
            model = self._model()
            return not model or model.outdated()

    @property
    def settings(self) -> dict[str, float]:
        """What validation chose. Empty until there is a model."""
        with self._lock:
            model = self._model()
            return model.blend.named() if model else {}

    @property
    def validation(self) -> dict[str, float]:
        """nDCG@10 on held-out likes: of the `model`, and of the `popular` chart.

        Where those were the latest likes, also of the `trending` chart. Empty with too few likes.
        """
        with self._lock:
            model = self._model()
        if not (model and (scores := model.validation)):
            return {}
        trending = {"trending": scores.trending} if scores.by_time else {}
        return {"model": scores.model, **trending, "popular": scores.popular}

    @property
    def has_removed_users(self) -> bool:
        """Whether any were, since this was opened. Only `train` takes them out of the model."""
        return len(self._users) < self._users.end

    def __contains__(self, user: str) -> bool:
        return self._users.find(user) is not None

    def has_movie(self, movie: str) -> bool:
        return self._movies.named(movie) is not None

    def title_of(self, movie: str) -> str:
        """Empty for a movie that has none, or is unknown."""
        with self._lock:
            number = self._movies.named(movie)
            return "" if number is None else self._movies.details(number).title

    @property
    def user_count(self) -> int:
        return len(self._users)

    @property
    def movie_count(self) -> int:
        return len(self._movies)

    @property
    def total_likes(self) -> int:
        return self._likes.total - int(self._likes.popularity[self._withdrawn].sum())

    def likes_of(self, user: str) -> list[str]:
        """The user's movies, roughly from the most popular down."""
        with self._lock:
            liked = self._likes.movies_of(self._number_of(user))
            return [self._movies[movie] for movie in liked.tolist()]

    def like_count(self, movie: str) -> int:
        with self._lock:
            number = self._movies.named(movie)
            return 0 if number is None else int(self._likes.popularity[number])

    def _trained(self) -> Pipeline:
        """Training renumbers users and movies, so this comes before any look-up."""
        if not self._pipeline:
            self.train()
        assert self._pipeline
        return self._pipeline

    def _model(self) -> Model | None:
        return self._pipeline.model(self._movies.end) if self._pipeline else None

    def _number_of(self, user: str) -> int:
        """Every question about a user begins here, so that none counts a withdrawn movie."""
        number = self._users.find(user)
        if number is None:
            raise UnknownUserError(user)
        if self._withdrawn:
            liked = self._likes.movies_of(number)
            self._likes.set_movies(number, frozen(liked[~np.isin(liked, self._withdrawn)]))
        return number

    def _history(self, user: int) -> History:
        history = self._changed_histories.get(user) or self._histories.of(user)
        if self._removed:
            return history.at(~np.isin(history.movies, self._removed))
        return history


def _features(movies: MovieTable) -> ItemFeatures:
    if ItemFeatures not in movies.derived:
        columns = movies.genres, movies.tags, movies.years, movies.released
        movies.derived[ItemFeatures] = ItemFeatures.of(*columns)
    return movies.derived[ItemFeatures]
