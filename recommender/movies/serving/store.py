"""What a recommender holds: a snapshot's arrays, and the changes that were made since."""

from collections.abc import Iterable, Mapping
from threading import RLock
from typing import Any, Self

import numpy as np

from recommender.movies import limits
from recommender.movies.engine.hidden import HiddenMovies
from recommender.movies.engine.item_model.links import PARTS, Model
from recommender.movies.engine.ranked import History
from recommender.movies.engine.user_knn.index import Index, Layout
from recommender.movies.engine.user_knn.likes import LiveLikes
from recommender.movies.engine.user_knn.overlay import NO_MOVIES
from recommender.movies.serving.contents import FORMAT_VERSION, Contents
from recommender.movies.serving.details import checked_details
from recommender.movies.serving.ids import IdTable, Names, as_id, as_ids
from recommender.movies.serving.movie_table import MovieTable
from recommender.movies.serving.results import UnknownUserError
from recommender.movies.serving.scorer import Scorer
from recsite.ml.arrays import frozen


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
        self._hidden = HiddenMovies(arrays)
        # Removed movies whose likes are still in the index.
        self._withdrawn: list[int] = []
        model = Model.from_arrays(arrays)
        self._scorer = model and Scorer(model, self._likes, self._movies)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Open what `to_arrays` gave. The arrays are neither copied nor written to."""
        return cls(arrays)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Flat numeric arrays, with every change folded in. The model is kept as it was learned."""
        with self._lock:
            users, movies, likes, hidden = self._users, self._movies, self._likes, self._hidden
            if not (likes.overlay.slots or users.changed or movies.changed or hidden.changed):
                return dict(self._arrays)
            return Contents(
                users.all(),
                users.numbers().tolist(),
                movies.all(),
                movies.numbers().tolist(),
                list(map(movies.details, range(movies.end))),
                likes.rows(users.end),
                likes.popularity[: movies.end],
                hidden.rows(users.end),
                self._scorer.model if self._scorer else None,
            ).pack(self.layout)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.to_arrays(),)

    def train(self) -> None:
        """Tune and learn the model from the likes as they are. The first recommendation does it."""
        from recommender.movies.engine.item_model.training import train

        with self._lock:
            arrays = self.to_arrays()
            self._open(arrays | train(Index.from_arrays(arrays)).to_arrays())

    @property
    def needs_training(self) -> bool:
        """Whether there is no model, or the likes have changed enough to be worth a new one."""
        with self._lock:
            return not self._scorer or self._scorer.model.outdated(self._likes.popularity)

    @property
    def settings(self) -> dict[str, float]:
        """What validation chose. Empty until there is a model."""
        if not self._scorer:
            return {}
        chosen = self._scorer.model.settings
        return chosen.penalty._asdict() | dict(zip(PARTS, chosen.blend.tolist(), strict=True))

    @property
    def validation(self) -> dict[str, float]:
        """The nDCG@20 on hidden likes of the model and of popularity. Empty with too few likes."""
        scores = self._scorer.model.settings.validation.tolist() if self._scorer else []
        return dict(zip(("model", "popular"), scores, strict=False))

    @property
    def has_removed_users(self) -> bool:
        """Whether any were, since this was opened. Only `train` takes them out of the model."""
        return len(self._users) < self._users.end

    def set_likes(self, user: str, movies: Iterable[str]) -> None:
        """Replace all of a user's likes. The user and the movies may be new."""
        user, liked = as_id(user), as_ids(movies)
        with self._lock:
            self._likes.set_movies(self._users.add(user), self._add_movies(liked))

    def set_hidden(self, user: str, movies: Iterable[str]) -> None:
        """Replace the movies that a user has disliked or seen, and is never recommended."""
        user, hidden = as_id(user), as_ids(movies)
        with self._lock:
            self._hidden.set(self._users.add(user), self._add_movies(hidden))

    def set_opinion(self, user: str, movie: str, liked: bool) -> None:
        """Make one movie liked, or else hidden. The user's other opinions stay."""
        user, movie = as_id(user), as_id(movie)
        with self._lock:
            number, [which] = self._users.add(user), self._add_movies([movie]).tolist()
            self._likes.set_movies(number, _with(self._likes.movies_of(number), which, liked))
            self._hidden.set(number, _with(self._hidden.of(number), which, not liked))

    def describe_movie(self, movie: str, *details: Any, **more: Any) -> None:
        """Replace what answers show and filters test. The movie may be new.

        The details are `title`, `year`, `genres`, `tags`, `released`, `available`, `url`, `image`.
        """
        checked = checked_details(*details, **more)
        with self._lock:
            self._movies.describe(int(self._add_movies([as_id(movie)])[0]), checked)

    def remove_user(self, user: str) -> None:
        with self._lock:
            number = self._users.find(user)
            if number is not None:
                self._likes.set_movies(number, NO_MOVIES)
                self._users.remove(number)

    def remove_movie(self, movie: str, *, quickly: bool = False) -> None:
        """Takes time in proportion to the movie's likes.

        `quickly` bounds that. The likes of a popular movie then stay in other users' sizes, which
        similar users are scored by, until `to_arrays`.
        """
        with self._lock:
            number = self._movies.find(movie)
            if number is None:
                return
            self._movies.remove(number)
            if quickly and self._likes.popularity[number] > limits.MOST_OVERLAID:
                self._withdrawn.append(number)
            else:
                for user in self._likes.users_of(number):
                    self._likes.set_movies(user, _with(self._likes.movies_of(user), number, False))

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

    def _trained(self) -> Scorer:
        """Training renumbers users and movies, so this comes before any look-up."""
        if not self._scorer:
            self.train()
        assert self._scorer
        return self._scorer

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
        return History(self._likes.movies_of(user), seen=self._hidden.of(user))

    def _add_movies(self, movies: list[str]) -> np.ndarray:
        row = _row(self._movies.add_all(movies))
        self._likes.make_room(self._movies.end)
        return row


def _row(movies: Iterable[int]) -> np.ndarray:
    return frozen(np.array(sorted(set(movies)), np.int32))


def _with(row: np.ndarray, movie: int, included: bool) -> np.ndarray:
    return _row([*row.tolist(), movie]) if included else frozen(row[row != movie])
