"""Learns each part of the item weights, and adds the parts up into the two tables.

Movies are numbered by falling popularity. The most liked, the head, get dense weights. The rest
are too many for that, and too rare to gain by it.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from recommender.movies.engine.history import DISLIKE, EXCLUDED, LIKE, SEEN, Histories
from recommender.movies.engine.item_model.blend import (
    LONGEST_HISTORY,
    ORDER,
    PARTS,
    SOURCES,
    TOGETHER,
    Blend,
)
from recommender.movies.engine.item_model.cooccurrence import (
    Pairs,
    Window,
    as_matrix,
    gram_matrix,
    neighbours,
)
from recommender.movies.engine.item_model.ease import dense_parts
from recommender.movies.engine.item_model.weights import (
    CHANCE_LIKES,
    ItemWeights,
    cosine_beyond_chance,
    strongest,
    user_weights,
)

HEAD_MOVIES = 5000
# With few events each weight is less sure, so a movie keeps more of them.
WIDTH_BY_ROOT_EVENTS, NARROWEST, WIDEST = 500_000, 100, 1000
TAIL_WIDTH = 50
# Fans of whom nothing is known, who keep a few real ones from deciding a movie's fans' activity.
IMAGINED_FANS = 5

# Order is learned from this many of the latest events.
MOST_ORDERED_EVENTS = 20_000_000
# By the places between two events.
GAP_WEIGHTS = np.exp(-np.arange(20, dtype=np.float32) / 5)
# By the kind of the event that is predicted.
TARGET_WEIGHTS = np.zeros(SEEN + 1, np.float32)
TARGET_WEIGHTS[[LIKE, SEEN, DISLIKE]] = 1, 0.5, 0.25
# Counts are damped, so that several events which agree on a movie outweigh one strong pair.
COUNT_POWER = 0.6
# They are then divided by these powers of the two movies' counts of events.
SOURCE_POWER, TARGET_POWER = 0.55, 0.12


class Parts(NamedTuple):
    matrices: list[Any]  # in the order of `PARTS`
    fans_activity: np.ndarray
    events: np.ndarray  # by movie
    width: int

    @classmethod
    def learn(cls, histories: Histories, movie_count: int, undated: np.ndarray) -> Parts:
        event_count = len(histories.events.movies)
        width = int(np.clip(WIDTH_BY_ROOT_EVENTS / max(1, event_count) ** 0.5, NARROWEST, WIDEST))
        *ordered, events = _order_parts(histories, movie_count, undated, width)
        *together, tail, fans_activity, fans = _together_parts(histories, movie_count, width)
        scale = _usual_strongest(ordered[0] + ordered[1], events) / 2
        matrices = [part / _usual_strongest(part, fans) for part in together]
        matrices += [tail, *(part / scale for part in ordered)]
        return cls(matrices, fans_activity, fans, width)

    def tables(self, blend: Blend) -> tuple[ItemWeights, ItemWeights, Blend]:
        """The two tables, scaled so that a row's best weight is about 1, and the blend to match."""
        tables, scales, sources = [], np.ones(len(SOURCES)), np.array(list(PARTS.values()))
        for source in TOGETHER, ORDER:
            own = np.flatnonzero(sources == source)
            total: Any = sum(self.matrices[part] * np.float32(blend.parts[part]) for part in own)
            scales[source] = _usual_strongest(total, self.events)
            tables.append(ItemWeights.from_matrix(_narrowed(total, self.width) / scales[source]))
        recency = (blend.recency.reshape(len(SOURCES), -1) * scales[:, None]).ravel()
        blend = blend._replace(parts=blend.parts / scales[sources], recency=recency)
        return tables[TOGETHER], tables[ORDER], blend


def _together_parts(histories: Histories, movie_count: int, width: int) -> list[Any]:
    """The three parts of the head, the tail's, each movie's fans' activity, and its fans.

    Whoever watched a movie and did not dislike it counts as its fan here.
    """
    user_movies = _latest_watched(histories, movie_count)
    movie_users, sizes = user_movies.tocsc(), np.diff(user_movies.indptr)
    weights, fans = user_weights(sizes), np.diff(movie_users.indptr)
    weights *= sizes.sum() / max(1.0, weights @ sizes)
    pairs = Pairs.of(user_movies, movie_users, weights)

    head = min(HEAD_MOVIES, int(np.count_nonzero(fans > 1)))
    chunks: list[list[Any]] = [[sparse.csr_array((0, head), dtype=np.float32)] * 3]
    if fans[:head].any():
        for parts in dense_parts(gram_matrix(pairs, head)):
            chunks.append([_sparse_rows(rows, width) for rows in parts])
    matrices = [sparse.vstack(part, "csr") for part in zip(*chunks, strict=True)]
    for matrix in matrices:
        matrix.resize(movie_count, movie_count)

    def cosines(movie: int, others: np.ndarray, shared: np.ndarray) -> np.ndarray:
        share = shared.sum() / user_movies.nnz
        return cosine_beyond_chance(shared, fans[movie], fans.take(others), share)

    tail = neighbours(pairs, Window.whole(), head, TAIL_WIDTH, cosines)
    activity = np.log(sizes.clip(1), dtype=np.float32)
    activity -= activity @ sizes / max(1, sizes.sum())
    fans_activity = (activity @ movie_users / (fans + IMAGINED_FANS)).astype(np.float32)
    return [*matrices, _narrowed(tail.maximum(tail.T).tocsr(), width), fans_activity, fans]


def _latest_watched(histories: Histories, movie_count: int) -> Any:
    """Likes and viewings, as a sparse matrix. Each user's are capped: the work is their square."""
    starts, movies = histories.movies_of(LIKE, SEEN)
    sizes, kept = np.diff(starts), np.ones(len(movies), np.bool_)
    for user in np.flatnonzero(sizes > LONGEST_HISTORY):
        kept[starts[user] : starts[user + 1] - LONGEST_HISTORY] = False
    matrix = as_matrix(
        np.r_[0, sizes.clip(max=LONGEST_HISTORY).cumsum()], movies[kept], movie_count
    )
    matrix.sort_indices()
    return matrix


def _order_parts(
    histories: Histories, movie_count: int, undated: np.ndarray, width: int
) -> list[Any]:
    """What follows each movie, what precedes it, and each movie's count of dated events."""
    _, kinds, times = histories.events
    kept = (kinds != EXCLUDED) & ~np.isin(times, undated)
    if (count := np.count_nonzero(kept)) > MOST_ORDERED_EVENTS:
        kept &= times >= np.quantile(times[::100][kept[::100]], 1 - MOST_ORDERED_EVENTS / count)
    starts, (movies, kinds, _) = histories.where(kept)
    by_user = as_matrix(starts, movies, movie_count, np.arange(len(movies), dtype=np.int32))
    by_movie = by_user.tocsc()
    pairs = Pairs.of(by_user, by_movie, np.ones(len(starts) - 1))
    events = np.diff(by_movie.indptr)
    from_source, to_target = (
        (events + np.float32(CHANCE_LIKES)) ** -power for power in (SOURCE_POWER, TARGET_POWER)
    )

    def scaled(movie: int, others: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return counts**COUNT_POWER * from_source[movie] * to_target.take(others)

    later = Window(by_movie.data, 1, GAP_WEIGHTS, TARGET_WEIGHTS[kinds])
    earlier = later._replace(first_gap=-len(GAP_WEIGHTS), gap_weights=GAP_WEIGHTS[::-1].copy())
    return [*(neighbours(pairs, window, 0, width, scaled) for window in (later, earlier)), events]


def _sparse_rows(rows: np.ndarray, width: int) -> Any:
    width = min(width, rows.shape[1])
    kept = np.sort(np.abs(rows).argpartition(-width)[:, -width:].astype(np.int32))
    starts, values = np.arange(len(rows) + 1) * width, np.take_along_axis(rows, kept, 1).ravel()
    matrix = as_matrix(starts, kept.ravel(), rows.shape[1], values)
    matrix.eliminate_zeros()
    return matrix


def _narrowed(matrix: Any, width: int) -> Any:
    """The matrix with no more than its `width` strongest weights in each row."""
    values = np.zeros_like(matrix.data)
    is_wide = np.diff(matrix.indptr) > width
    np.copyto(values, matrix.data, where=~is_wide.repeat(np.diff(matrix.indptr)))
    for row in np.flatnonzero(is_wide).tolist():
        entries = slice(*matrix.indptr[row : row + 2])
        kept = strongest(matrix.data[entries], width)
        values[entries][kept] = matrix.data[entries][kept]
    matrix.data = values
    matrix.eliminate_zeros()
    return matrix


def _usual_strongest(matrix: Any, events: np.ndarray) -> np.float32:
    """The highest weight in a row, as a mean over events. 1 if there are no weights."""
    rows = np.flatnonzero(np.diff(matrix.indptr))
    highest = np.maximum.reduceat(matrix.data, matrix.indptr[rows]).clip(0)
    return np.float32(highest @ (events[rows] + 1) / max(1, (events[rows] + 1).sum()) or 1)
