"""The model: for each movie, the movies that liking it speaks for or against, and how strongly."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from recommender.movies.engine.item_model.tilt import MOVIE_FEATURES, USER_FEATURES
from recsite.ml.kernels import step

PARTS = ("ease", "ease squared", "8 tastes", "32 tastes", "64 tastes")
# The model is tuned on this many of the most liked movies, and only they are tilted.
CORE_MOVIES = 1024
# A model is outdated once these shares of the likes have come or gone, or are of outgrown movies.
MOST_MOVED, MOST_UNLEARNED = 0.05, 0.002


class Links(NamedTuple):
    starts: np.ndarray  # (movies + 1,), into the others
    movies: np.ndarray  # ascending in each row
    weights: np.ndarray

    @classmethod
    def from_matrix(cls, matrix: Any) -> "Links":
        matrix.sort_indices()
        return cls(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32),
            matrix.data.astype(np.float32),
        )

    def row(self, movie: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(*self.starts[movie : movie + 2]) if movie + 1 < len(self.starts) else slice(0)
        return self.movies[span], self.weights[span]


class Penalty(NamedTuple):
    """On the square of each weight. The defaults serve where there are too few likes to tune."""

    ridge: float = 100.0
    dropout: float = 0.5  # more for each like of the movie that the weight comes from

    def of(self, likes: Any) -> Any:
        return self.ridge + self.dropout * likes


class Settings(NamedTuple):
    """What validation chooses."""

    penalty: Penalty
    blend: np.ndarray  # how much each of PARTS counts
    tilt: np.ndarray  # (user features, movie features)
    validation: np.ndarray  # the nDCG of the model and of popularity on hidden likes, if measured

    def link_per_excess(self, likes: Any) -> Any:
        """What EASE's share comes to for a movie with these likes, if no other explains them."""
        return self.blend[0] / (likes + self.penalty.of(likes))

    @classmethod
    def plain(cls, penalty: Penalty) -> "Settings":
        """EASE alone."""
        blend = np.eye(len(PARTS), dtype=np.float32)[0]
        return cls(
            penalty, blend, np.zeros((USER_FEATURES, MOVIE_FEATURES), np.float32), np.zeros(0)
        )


class Model(NamedTuple):
    links: Links
    trained_likes: np.ndarray  # each movie's count of likes when the links were learned
    features: np.ndarray  # (movie features, movies), for the tilt
    settings: Settings

    def to_arrays(self) -> dict[str, np.ndarray]:
        own = {"likes": self.trained_likes, "features": self.features}
        arrays = self.links._asdict() | self.settings._asdict() | own
        return {f"model_{name}": np.ravel(array) for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Model | None":
        if "model_likes" not in arrays:
            return None
        links = Links(*(arrays[f"model_{name}"] for name in Links._fields))
        penalty, blend, tilt, validation = (arrays[f"model_{name}"] for name in Settings._fields)
        tilt = tilt.reshape(USER_FEATURES, MOVIE_FEATURES)
        settings = Settings(Penalty(*map(float, penalty)), blend, tilt, validation)
        features = arrays["model_features"].reshape(MOVIE_FEATURES, -1)
        return cls(links, arrays["model_likes"], features, settings)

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
        features = np.pad(self.features, [(0, 0), (0, len(popularity) - known)])[:, movies]
        return Model(links, likes, features, self.settings)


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
