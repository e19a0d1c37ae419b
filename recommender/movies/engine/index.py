"""The immutable index of likes: each user's movies, and each movie's users.

Users are numbered by falling count of likes and cut into blocks, so that a block's users are alike
in size. Movies are numbered by falling popularity. In each block the first movies have a bitmap of
their users and the others a list, whichever is quicker to count.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit

from recommender.movies.engine.lanes import LANES

# Finding a list costs about as much as counting this many of its entries.
LIST_OVERHEAD = 4
LIKES_PER_CHUNK = 1 << 20


@dataclass(frozen=True)
class Layout:
    """Affects speed and size, never an answer. Block sizes are multiples of 64."""

    first_block: int = 512
    largest_block: int = 16_384
    bitmap_density: float = 1 / 128
    overlay_bitmaps: int = 1024


class Likers(NamedTuple):
    """Who likes each movie. A user is given by their position in the block."""

    blocks: np.ndarray  # (blocks, 4): first user, words per bitmap, first word, bitmaps
    bitmaps: np.ndarray  # per block: a bitmap of zeros, then one for each of the first movies
    list_starts: np.ndarray  # (movies, blocks + 1), into `lists`
    lists: np.ndarray
    sizes: np.ndarray  # each user's count of likes


class Index(NamedTuple):
    row_starts: np.ndarray  # (users + 1,), into `rows`
    rows: np.ndarray  # each user's movies, ascending
    popularity: np.ndarray  # each movie's count of likes
    likers: Likers

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = self._asdict() | self.likers._asdict()
        return {name: array.ravel() for name, array in arrays.items() if name != "likers"}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Index":
        likers = Likers(*(arrays[name] for name in Likers._fields))
        blocks = likers.blocks.reshape(-1, 4)
        likers = likers._replace(
            blocks=blocks, list_starts=likers.list_starts.reshape(-1, len(blocks) + 1)
        )
        return cls(arrays["row_starts"], arrays["rows"], arrays["popularity"], likers)

    def movies_of(self, user: int) -> np.ndarray:
        return self.rows[self.row_starts[user] : self.row_starts[user + 1]]


def users_of(likers: Likers, movie: int) -> np.ndarray:
    """The users who like `movie`."""
    found = [np.empty(0, np.int64)]
    for block, (first_user, words, first_word, bitmaps) in enumerate(likers.blocks):
        if movie < bitmaps:
            bitmap = likers.bitmaps[first_word + (movie + 1) * words :][:words]
            positions = np.flatnonzero(np.unpackbits(bitmap.view(np.uint8), bitorder="little"))
        else:
            positions = likers.lists[slice(*likers.list_starts[movie, block : block + 2])]
        found.append(first_user + positions)
    return np.concatenate(found)


def count_movies(movies: np.ndarray, movie_count: int) -> np.ndarray:
    """How often each movie occurs. In chunks, because `bincount` copies its input to 64 bits."""
    counts = np.zeros(movie_count, np.int64)
    for start in range(0, len(movies), LIKES_PER_CHUNK):
        counts += np.bincount(movies[start : start + LIKES_PER_CHUNK], minlength=movie_count)
    return counts


def build_index(
    starts: np.ndarray,
    sizes: np.ndarray,
    movies: np.ndarray,
    popularity: np.ndarray,
    movie_order: np.ndarray,
    layout: Layout,
) -> Index:
    """Index the users who like `movies[starts[i]:][:sizes[i]]`, given by falling size.

    `movie_order` lists the movies to keep, by falling `popularity`. A movie's position in it is its
    number in the index.
    """
    renumbered = np.zeros(len(popularity), np.int32)
    renumbered[movie_order] = np.arange(len(movie_order))
    popularity = popularity[movie_order].astype(np.int32)
    row_starts = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
    rows = np.empty(row_starts[-1], np.int32)

    # Users of one size form a matrix, which NumPy sorts far faster than row by row.
    for first, end in pairwise([*np.flatnonzero(np.diff(sizes, prepend=-1)), len(sizes)]):
        size = sizes[first]
        step = max(1, LIKES_PER_CHUNK // max(1, size))
        for low, high in pairwise([*range(first, end, step), end]):
            matrix = renumbered.take(movies.take(starts[low:high, None] + np.arange(size)))
            matrix.sort()
            if (matrix[:, 1:] == matrix[:, :-1]).any():
                raise ValueError("A user's row names the same movie twice.")
            rows[row_starts[low] : row_starts[high]] = matrix.ravel()
    return Index(row_starts, rows, popularity, _invert(row_starts, rows, popularity, layout))


def _invert(
    row_starts: np.ndarray, rows: np.ndarray, popularity: np.ndarray, layout: Layout
) -> Likers:
    sizes = np.diff(row_starts).astype(np.int32)
    active = int(np.count_nonzero(sizes))
    edges = [0]
    while edges[-1] < active:
        width = min(max(3 * edges[-1], layout.first_block), layout.largest_block)
        edges.append(min(edges[-1] + width, active))

    blocks = np.zeros((len(edges) - 1, 4), np.int64)
    lengths = np.zeros((len(popularity), len(edges)), np.uint32)
    word_count = 0
    for block, (first, end) in enumerate(pairwise(edges)):
        counts = count_movies(rows[row_starts[first] : row_starts[end]], len(popularity))
        words = -(-(end - first) // LANES)
        bitmaps = np.count_nonzero(counts + LIST_OVERHEAD >= words * LANES * layout.bitmap_density)
        blocks[block] = first, words, word_count, bitmaps
        lengths[bitmaps:, block + 1] = counts[bitmaps:]
        word_count += (int(bitmaps) + 1) * words

    # A movie's lists follow each other, so that a search reads them in one sweep.
    list_starts = lengths.cumsum(dtype=np.uint32).reshape(lengths.shape)
    likers = Likers(
        blocks,
        np.zeros(word_count, np.int64),
        list_starts,
        np.empty(lengths.sum(), np.uint32),
        sizes,
    )
    _fill(likers, row_starts, rows, list_starts[:, 0].copy())
    return likers


@njit(cache=True, nogil=True)
def _fill(likers: Likers, row_starts: np.ndarray, rows: np.ndarray, ends: np.ndarray) -> None:
    for block in range(len(likers.blocks)):
        first_user, words, first_word, bitmaps = likers.blocks[block]
        for position in range(min(words * LANES, len(likers.sizes) - first_user)):
            user = first_user + position
            for like in range(row_starts[user], row_starts[user + 1]):
                movie = rows[like]
                if movie < bitmaps:
                    word = first_word + (movie + 1) * words + position // LANES
                    likers.bitmaps[word] |= 1 << position % LANES
                else:
                    likers.lists[ends[movie]] = position
                    ends[movie] += 1
