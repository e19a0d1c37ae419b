"""The model: for each movie, the movies that liking it speaks for or against, and how strongly."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from recommender.movies.engine.kernels import step

# Popularity lends a hand to this many of the most liked movies, on which the model is also tuned.
CORE_MOVIES = 1024
# A model is outdated once these shares of the likes have come or gone, or are of outgrown movies.
MOST_MOVED, MOST_UNLEARNED = 0.05, 0.002


class Links(NamedTuple):
    starts: np.ndarray  # (movies + 1,), into the others
    movies: np.ndarray
    weights: np.ndarray

    @classmethod
    def from_matrix(cls, matrix: Any) -> "Links":
        return cls(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32),
            matrix.data.astype(np.float32),
        )

    def row(self, movie: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(*self.starts[movie : movie + 2]) if movie + 1 < len(self.starts) else slice(0)
        return self.movies[span], self.weights[span]


class Settings(NamedTuple):
    """What validation chooses. The defaults serve where there are too few likes to validate on."""

    ridge: float = 100.0  # the penalty on weights
    dropout: float = 0.5  # a further penalty, for each like of the movie that a weight comes from
    damping: float = 0.0  # how much less a popular like says than a rare one
    taste_weight: float = 0.0  # of the broad tastes that are added to the weights
    taste_count: float = 32
    popularity_weight: float = 0.0

    def penalty(self, likes: Any) -> Any:
        return self.ridge + self.dropout * likes


class Model(NamedTuple):
    links: Links
    trained_likes: np.ndarray  # each movie's count of likes when the links were learned
    settings: Settings
    validation: np.ndarray  # the nDCG of the model and of popularity on hidden likes, if measured

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {f"model_{name}": array for name, array in self.links._asdict().items()} | {
            "model_likes": self.trained_likes,
            "model_settings": np.array(self.settings, np.float64),
            "model_validation": self.validation,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Model | None":
        if "model_likes" not in arrays:
            return None
        links = Links(*(arrays[f"model_{name}"] for name in Links._fields))
        return cls(
            links,
            arrays["model_likes"],
            Settings(*arrays["model_settings"].tolist()),
            arrays["model_validation"],
        )

    def outdated(self, popularity: np.ndarray) -> bool:
        trained = np.pad(self.trained_likes, (0, len(popularity) - len(self.trained_likes)))
        moved, unlearned = np.abs(popularity - trained), popularity[outgrown(trained, popularity)]
        total = trained.sum()
        return bool(moved.sum() > MOST_MOVED * total or unlearned.sum() > MOST_UNLEARNED * total)

    def renumbered(self, movies: np.ndarray, popularity: np.ndarray) -> "Model":
        """The model of `movies` alone, in that order. One with no likes left has no links."""
        from scipy.sparse import csr_array, diags_array

        known = len(self.trained_likes)
        matrix = csr_array(self.links[::-1], (known, known))
        matrix.resize(len(popularity), len(popularity))
        liked = diags_array((popularity[movies] > 0).astype(np.float32), shape=(len(movies),) * 2)
        likes = np.pad(self.trained_likes, (0, len(popularity) - known))[movies]
        links = Links.from_matrix((liked @ matrix[movies][:, movies] @ liked).tocsr())
        return self._replace(links=links, trained_likes=likes)


@step
def outgrown(trained_likes: Any, likes: Any) -> Any:
    """Whether a movie has gained so many likes that its learned links say too little."""
    return likes > 2 * trained_likes


@step
def keep_best(items: np.ndarray, scores: np.ndarray, item: int, score: float) -> None:
    """Insert an item that beats the last of `scores`, which fall. The earlier item wins a tie."""
    place = len(scores) - 1
    while place and scores[place - 1] < score:
        items[place], scores[place] = items[place - 1], scores[place - 1]
        place -= 1
    items[place], scores[place] = item, score
