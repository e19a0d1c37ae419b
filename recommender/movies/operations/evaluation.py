"""How well each method finds likes that were hidden from it. Knows nothing of Django."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from recommender.movies.engine.ranked import highest
from recommender.movies.serving.recommender import Recommender
from recsite.ml.quality import ndcg, recall

DEPTH = 10
HIDDEN_SHARE = 0.2
NEIGHBOURS = 50
MOST_JUDGED_USERS = 5_000

# A user's row to the columns of their best movies.
Method = Callable[[int], Any]


class Scores(NamedTuple):
    users: int
    ndcg: float
    recall: float
    coverage: float  # the share of the catalogue that is in somebody's list


def random_split(likes: Any, seed: int = 0) -> tuple[Any, Any]:
    """Two matrices: the likes to learn from, and the hidden ones."""
    return _split(likes, np.random.default_rng(seed).random(likes.nnz, np.float32) < HIDDEN_SHARE)


def time_split(likes: Any, times: np.ndarray) -> tuple[Any, Any]:
    """Hides each user's newest likes. Those of one moment stay together, as they have no order."""
    hide = np.zeros(likes.nnz, np.bool_)
    for start, end in zip(likes.indptr[:-1].tolist(), likes.indptr[1:].tolist(), strict=True):
        if end - start > 1:
            last_known = end - start - 1 - max(1, round((end - start) * HIDDEN_SHARE))
            hide[start:end] = (
                times[start:end] > np.partition(times[start:end], last_known)[last_known]
            )
    return _split(likes, hide)


def _split(likes: Any, hide: np.ndarray) -> tuple[Any, Any]:
    known, hidden = likes.astype(np.bool_), likes.astype(np.bool_)
    known.data, hidden.data = ~hide, hide.copy()
    known.eliminate_zeros()
    hidden.eliminate_zeros()
    return known, hidden


def judged_users(known: Any, hidden: Any) -> np.ndarray:
    """Those with likes on both sides, or a sample of them."""
    users = np.flatnonzero((np.diff(known.indptr) > 0) & (np.diff(hidden.indptr) > 0))
    return np.sort(np.random.default_rng(0).permutation(users)[:MOST_JUDGED_USERS])


def score(method: Method, users: np.ndarray, hidden: Any) -> Scores:
    hits, shown = np.zeros((len(users), DEPTH), np.bool_), set()
    for row, user in enumerate(users.tolist()):
        movies = list(map(int, method(user)))
        wanted = set(_row(hidden, user).tolist())
        hits[row, : len(movies)] = [movie in wanted for movie in movies]
        shown.update(movies)
    counts = np.diff(hidden.indptr)[users]
    means = (float(measure(hits, counts).mean()) for measure in (ndcg, recall))
    return Scores(len(users), next(means), next(means), len(shown) / hidden.shape[1])


def methods(known: Any) -> Iterator[tuple[str, Method]]:
    """Recsite's model and the baselines, learned from `known`."""
    recommender = Recommender.from_matrix(known)

    def model(user: int) -> list[str]:
        return [each.movie for each in recommender.recommend_movies(str(user), DEPTH)]

    def nearest_users(user: int) -> list[int]:
        matches = recommender.find_similar_users(str(user), NEIGHBOURS, "cosine")
        rows = [_row(known, int(match.user)) for match in matches]
        if not rows:
            return []
        weights = np.repeat([match.score for match in matches], list(map(len, rows)))
        votes = np.bincount(np.concatenate(rows), weights, known.shape[1])
        votes[_row(known, user)] = 0
        return highest(votes, votes > 0, DEPTH).tolist()

    def most_popular(user: int) -> list[str]:
        own = _row(known, user).tolist()
        return [each.movie for each in recommender.recommend_for_likes([], DEPTH, exclude=own)]

    yield "recsite", model
    yield "nearest users", nearest_users
    yield "most popular", most_popular


def compare(
    likes: Any, times: np.ndarray, announce: Callable[[str], None]
) -> Iterator[tuple[Any, ...]]:
    """A method, a split and the `Scores`. A split that leaves nobody to judge has no rows."""
    for name, split in ("random", random_split), ("time", partial(time_split, times=times)):
        announce(f"Scoring the {name} split")
        known, hidden = split(likes)
        if len(users := judged_users(known, hidden)):
            for label, method in methods(known):
                yield label, name, *score(method, users, hidden)


def _row(matrix: Any, user: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[user] : matrix.indptr[user + 1]]
