"""How well each method finds likes that were held out. Knows nothing of Django."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from recommender.movies.engine.history import LIKE, Histories
from recommender.movies.engine.item_model.activity import undated_moments
from recommender.movies.engine.item_model.splits import latest_events
from recommender.movies.engine.ranked import highest
from recommender.movies.serving.details import MovieDetails
from recommender.movies.serving.recommender import Recommender
from recsite.ml.quality import ndcg, recall

DEPTH = 10
LATEST_SHARE, RANDOM_SHARE = 0.1, 0.2
NEIGHBOURS = 50
MOST_JUDGED_USERS = 5_000

# A user's number to the numbers of their best movies.
Method = Callable[[int], Any]


class Scores(NamedTuple):
    users: int
    ndcg: float
    recall: float
    coverage: float  # the share of the catalogue that is in somebody's list


class Split(NamedTuple):
    known: Histories
    held_out: Histories  # only likes

    def judged_users(self) -> np.ndarray:
        """Those with events on both sides, or a sample of them."""
        users = np.flatnonzero(
            (np.diff(self.known.starts) > 0) & (np.diff(self.held_out.starts) > 0)
        )
        return np.sort(np.random.default_rng(0).permutation(users)[:MOST_JUDGED_USERS])


def time_split(histories: Histories) -> Split:
    """Holds out the latest events by the calendar, so that nothing is learned from the future."""
    _, kinds, times = histories.events
    late = latest_events(times, undated_moments(histories), LATEST_SHARE)
    return Split(histories.where(~late), histories.where(late & (kinds == LIKE)))


def random_split(histories: Histories, seed: int = 0) -> Split:
    """The times are left out. With them the model would look for later likes, and not for these."""
    movies, kinds, times = histories.events
    undated = histories._replace(events=histories.events._replace(times=np.zeros_like(times)))
    draws = np.random.default_rng(seed).random(len(movies), np.float32)
    chosen = (draws < RANDOM_SHARE) & (kinds == LIKE)
    return Split(undated.where(~chosen), undated.where(chosen))


def score(method: Method, users: np.ndarray, held_out: Histories, movie_count: int) -> Scores:
    hits, shown = np.zeros((len(users), DEPTH), np.bool_), set()
    for row, user in enumerate(users.tolist()):
        movies = list(map(int, method(user)))
        wanted = set(held_out.of(user).movies.tolist())
        hits[row, : len(movies)] = [movie in wanted for movie in movies]
        shown.update(movies)
    counts = np.diff(held_out.starts)[users]
    means = (float(measure(hits, counts).mean()) for measure in (ndcg, recall))
    return Scores(len(users), next(means), next(means), len(shown) / movie_count)


def methods(known: Histories, details: Sequence[MovieDetails]) -> Iterator[tuple[str, Method]]:
    """Recsite's model and the baselines, learned from `known`."""
    users, movies = (list(map(str, range(n))) for n in (len(known.starts) - 1, len(details)))
    recommender = Recommender.from_histories(users, movies, known, details)

    def model(user: int) -> list[str]:
        return [each.movie for each in recommender.recommend_movies(users[user], DEPTH)]

    def chart(name: str) -> Method:
        return lambda user: [
            each.movie for each in recommender.chart(name, DEPTH, user=users[user])
        ]

    def nearest_users(user: int) -> list[int]:
        matches = recommender.find_similar_users(users[user], NEIGHBOURS, "cosine")
        rows = [known.of(int(match.user)).movies_of(LIKE) for match in matches]
        if not rows:
            return []
        weights = np.repeat([match.score for match in matches], list(map(len, rows)))
        votes = np.bincount(np.concatenate(rows), weights, len(movies))
        votes[known.of(user).movies] = 0
        return highest(votes, votes > 0, DEPTH).tolist()

    yield "recsite", model
    if known.events.times.any():
        yield "trending", chart("trending")
    yield "most popular", chart("popular")
    yield "nearest users", nearest_users


def compare(
    histories: Histories, details: Sequence[MovieDetails], announce: Callable[[str], None]
) -> Iterator[tuple[Any, ...]]:
    """A method, a split and the `Scores`. A split that leaves nobody to judge has no rows."""
    for name, divide in ("time", time_split), ("random", random_split):
        announce(f"Scoring the {name} split")
        split = divide(histories)
        if len(users := split.judged_users()):
            for label, method in methods(split.known, details):
                yield label, name, *score(method, users, split.held_out, len(details))
