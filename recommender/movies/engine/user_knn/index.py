"""The immutable index of likes: each user's movies, and each movie's users.

Users are numbered by falling count of likes and cut into blocks, so that a block's users are alike
in size. Movies are numbered by falling popularity. In each block the first movies have a bitmap of
their users and the others a list, whichever is quicker to count.

A user group is a run of users, indexed as one user who likes all that any of them likes. No member
shares more with a query than the group does, so one count can rule them all out. A movie that
several members like may count more than once, which only loosens that bound.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recommender.movies.engine.rows import count_movies
from recsite.ml import bundles
from recsite.ml.arrays import aligned_zeros
from recsite.ml.kernels import compiled
from recsite.ml.simd import VECTOR_BITS, VECTOR_WORDS, WORD

# Finding a list costs about as much as counting this many of its entries.
LIST_OVERHEAD = 4
# Columns of `Likers.blocks`.
FIRST_USER, WORDS, FIRST_WORD, BITMAPS = range(4)


@dataclass(frozen=True)
class Layout:
    """Affects speed and size, never an answer."""

    # In users, a multiple of 512. With a power of two, bitmaps would compete for cache sets.
    largest_block: int = 65_024
    bitmap_density: float = 1 / 256  # the share of a block that must like a movie for a bitmap
    group_size: float = 1.1  # in likes, relative to the last user of the first block
    group_budget: float = 1 / 256  # the share of all likes that a search may read user by user
    overlay_bitmaps: int = 1024


class Likers(NamedTuple):
    """Who likes each movie. A user is given by their position in the block."""

    blocks: np.ndarray  # (blocks, 4): first user, words per bitmap, first word, bitmaps
    bitmaps: np.ndarray  # per block: a bitmap for each of the first movies
    list_starts: np.ndarray  # (movies, blocks + 1), into `lists`
    lists: np.ndarray
    sizes: np.ndarray  # each user's count of likes
    size_bounds: np.ndarray  # (vectors, 2): bounds on the least and the most likes in each vector

    def users_of(self, movie: int) -> np.ndarray:
        found = [np.empty(0, np.int64)]
        for block, (first_user, words, first_word, bitmaps) in enumerate(self.blocks):
            if movie < bitmaps:
                bitmap = self.bitmaps[first_word + movie * words :][:words]
                positions = np.flatnonzero(np.unpackbits(bitmap.view(np.uint8), bitorder="little"))
            else:
                positions = self.lists[slice(*self.list_starts[movie, block : block + 2])]
            found.append(first_user + positions)
        return np.concatenate(found)


class Index(NamedTuple):
    row_starts: np.ndarray  # (users + 1,), into `rows`
    rows: np.ndarray  # each user's movies, ascending
    popularity: np.ndarray  # each movie's count of likes
    group_starts: np.ndarray  # (groups + 1,): each group's first user
    likers: Likers
    groups: Likers  # at most one block; a group's size is that of its largest member

    def to_arrays(self) -> dict[str, np.ndarray]:
        return bundles.pack(self)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Index:
        return bundles.unpack(cls, arrays)


def build_index(
    row_starts: np.ndarray, rows: np.ndarray, popularity: np.ndarray, layout: Layout
) -> Index:
    """Index users and movies that are numbered by falling count of likes."""
    sizes = np.diff(row_starts)
    active = int(np.count_nonzero(sizes))
    edges = [0]
    while edges[-1] < active:
        edges.append(
            min(edges[-1] + min(max(3 * edges[-1], VECTOR_BITS), layout.largest_block), active)
        )
    likers = _invert(row_starts, rows, sizes, edges, len(popularity), layout)

    group_starts = np.array([active])
    if active > VECTOR_BITS:
        group = row_starts[VECTOR_BITS:active] // (layout.group_size * sizes[VECTOR_BITS - 1])
        group_starts = np.append(VECTOR_BITS + np.flatnonzero(np.diff(group, prepend=-1)), active)
    leaders = group_starts[:-1]
    edges = sorted({0, len(leaders)})
    groups = _invert(row_starts[group_starts], rows, sizes[leaders], edges, len(popularity), layout)
    return Index(row_starts, rows, popularity.astype(np.int32), group_starts, likers, groups)


def _invert(
    row_starts: np.ndarray,
    rows: np.ndarray,
    sizes: np.ndarray,
    edges: list[int],
    movie_count: int,
    layout: Layout,
) -> Likers:
    blocks = np.zeros((len(edges) - 1, 4), np.int64)
    lengths = np.zeros((movie_count, len(edges)), np.uint32)
    word_count = 0
    for block, (first, end) in enumerate(pairwise(edges)):
        counts = count_movies(rows[row_starts[first] : row_starts[end]], movie_count)
        words = -(-(end - first) // VECTOR_BITS) * VECTOR_WORDS
        bitmaps = np.count_nonzero(counts + LIST_OVERHEAD >= words * WORD * layout.bitmap_density)
        blocks[block] = first, words, word_count, bitmaps
        lengths[bitmaps:, block + 1] = counts[bitmaps:]
        word_count += int(bitmaps) * words

    # A movie's lists follow each other, so that a search reads them in one sweep.
    list_starts = lengths.cumsum(dtype=np.uint32).reshape(lengths.shape)
    sizes = sizes.astype(np.int32)
    firsts = np.arange(0, edges[-1], VECTOR_BITS)
    size_bounds = np.stack(
        [sizes[np.minimum(firsts + VECTOR_BITS, edges[-1]) - 1], sizes[firsts]], 1
    )
    lists = np.empty(lengths.sum(), np.uint32)
    likers = Likers(blocks, aligned_zeros(word_count), list_starts, lists, sizes, size_bounds)
    _fill(likers, row_starts, rows, list_starts[:, 0].copy())
    return likers


@compiled
def _fill(likers: Likers, row_starts: np.ndarray, rows: np.ndarray, ends: np.ndarray) -> None:
    for block in range(len(likers.blocks)):
        first_user, words, first_word, bitmaps = likers.blocks[block]
        for position in range(min(words * WORD, len(likers.sizes) - first_user)):
            user = first_user + position
            for like in range(row_starts[user], row_starts[user + 1]):
                movie = rows[like]
                if movie < bitmaps:
                    word = first_word + movie * words + position // WORD
                    likers.bitmaps[word] |= 1 << position % WORD
                else:
                    likers.lists[ends[movie]] = position
                    ends[movie] += 1
