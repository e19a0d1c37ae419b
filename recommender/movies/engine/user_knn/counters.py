"""Bit-sliced counters of how many of a query's movies each user of a block likes.

A SIMD vector holds one bit for each of 512 users.

A user may lack only so many of the movies and still be wanted: that is their allowance. The
counters hold what is left of it, one vector for each binary digit. A user whose counter would fall
below zero is out, and a vector whose users are all out is never touched again.
"""

from typing import Any, NamedTuple

import numpy as np

from recommender.movies.engine.user_knn.index import BITMAPS, FIRST_WORD, WORDS, Likers
from recsite.ml.arrays import aligned_zeros
from recsite.ml.kernels import step
from recsite.ml.simd import (
    VECTOR_BYTES,
    VECTOR_WORDS,
    WORD,
    address,
    any_set,
    count_set,
    load,
    prefetch,
    repeat,
    store,
)

# Movies that are counted in one pass over a block, and the digits that such a pass works on.
BATCH, BATCH_DIGITS = 8, 3
MAX_DIGITS = 31
# The processor takes about this long to see for itself that a bitmap is being read.
PREFETCHED_WORDS = 256


class Counters(NamedTuple):
    """Working memory for one block."""

    bits: np.ndarray  # for each vector: who is still in, then each digit from the lowest
    needed: np.ndarray  # for each vector: the shared movies of a user whose counter ends at zero
    open_vectors: np.ndarray  # the vectors in which somebody is still in
    drawn: np.ndarray  # a batch's lists, drawn as bitmaps
    everybody: np.ndarray  # a bitmap of ones, which fills up the last batch
    bitmaps: np.ndarray  # the addresses of a batch's bitmaps, and then of the next batch's

    @classmethod
    def with_room(cls, words: int) -> "Counters":
        everybody = aligned_zeros(words)
        everybody[:] = -1
        return cls(
            aligned_zeros((MAX_DIGITS + 1) * words),
            aligned_zeros(words // VECTOR_WORDS),
            aligned_zeros(words // VECTOR_WORDS),
            aligned_zeros(BATCH * words),
            everybody,
            aligned_zeros(2 * BATCH),
        )


class Counted(NamedTuple):
    vectors: int  # how many are open
    digits: int  # of each counter


@step
def digits_for(allowance: int) -> int:
    digits = BATCH_DIGITS
    while allowance >> digits:
        digits += 1
    return digits


@step
def first_word(vector: int, digits: int) -> int:
    """Where a vector starts in `bits`."""
    return vector * (digits + 1) * VECTOR_WORDS


@step
def open_vector(counters: Counters, vector: int, digits: int, users: Any, allowance: int) -> None:
    location = address(counters.bits, first_word(vector, digits))
    store(location, users)
    for digit in range(digits):
        store(location + (digit + 1) * VECTOR_BYTES, repeat(-(allowance >> digit & 1)))


@step
def at_least(counters: Counters, counted: Counted, vector: int, word: int, shared: int) -> int:
    """The bits of the word's users who are still in, and share `shared` movies or more."""
    position, floor = (
        first_word(vector, counted.digits) + word,
        max(0, shared - counters.needed[vector]),
    )
    if not counters.bits[position] or floor >> counted.digits:
        return 0
    enough = -1
    for digit in range(counted.digits):
        bits = counters.bits[position + (digit + 1) * VECTOR_WORDS]
        enough = enough & bits if floor >> digit & 1 else enough | bits
    return enough & counters.bits[position]


@step
def reached_by(counters: Counters, counted: Counted, vector: int, users: int) -> int:
    """The most shared movies that this many of a vector's users have, found a digit at a time."""
    location, surplus = address(counters.bits, first_word(vector, counted.digits)), 0
    level = load(location)
    for digit in range(counted.digits - 1, -1, -1):
        above = level & load(location + (digit + 1) * VECTOR_BYTES)
        if count_set(above) >= users:
            level, surplus = above, surplus | 1 << digit
        else:
            level, users = level ^ above, users - count_set(above)
    return counters.needed[vector] + surplus


@step
def shared_by(counters: Counters, counted: Counted, vector: int, word: int, bit: int) -> int:
    position, shared = first_word(vector, counted.digits) + word, counters.needed[vector]
    for digit in range(counted.digits):
        shared += (counters.bits[position + (digit + 1) * VECTOR_WORDS] >> bit & 1) << digit
    return shared


@step
def _add(first: Any, second: Any, third: Any) -> tuple[Any, Any]:
    """The sum and the carry of three bits."""
    return first ^ second ^ third, (first & second) | (third & (first | second))


@step
def _count_batch(counters: Counters, digits: int, open_count: int) -> int:
    """Take the batch's misses from each counter. Returns how many vectors stay open.

    That is adding the batch's likes and then taking 8 away. The likes go through a tree of adders
    into the three low digits, and whoever carries no 8 out of those must borrow one from above.
    """
    a, b, c, d, e, f, g, h = counters.bitmaps[:BATCH]
    kept = 0
    for entry in range(open_count):
        vector = counters.open_vectors[entry]
        at, location = vector * VECTOR_BYTES, address(counters.bits, first_word(vector, digits))
        ones, twos_ab = _add(load(location + VECTOR_BYTES), load(a + at), load(b + at))
        ones, twos_cd = _add(ones, load(c + at), load(d + at))
        ones, twos_ef = _add(ones, load(e + at), load(f + at))
        ones, twos_gh = _add(ones, load(g + at), load(h + at))
        twos, fours_ad = _add(load(location + 2 * VECTOR_BYTES), twos_ab, twos_cd)
        twos, fours_eh = _add(twos, twos_ef, twos_gh)
        fours, paid = _add(load(location + 3 * VECTOR_BYTES), fours_ad, fours_eh)
        store(location + VECTOR_BYTES, ones)
        store(location + 2 * VECTOR_BYTES, twos)
        store(location + 3 * VECTOR_BYTES, fours)
        for digit in range(BATCH_DIGITS, digits):
            bits = load(location + (digit + 1) * VECTOR_BYTES)
            store(location + (digit + 1) * VECTOR_BYTES, bits ^ paid ^ repeat(-1))
            paid = paid | bits
        users = load(location) & paid
        store(location, users)
        if any_set(users):
            counters.open_vectors[kept] = vector
            kept += 1
            for member in range(BATCH, 2 * BATCH):
                prefetch(counters.bitmaps[member] + at)
    return kept


@step
def _draw(likers: Likers, block: int, movie: int, bitmap: np.ndarray) -> None:
    for word in range(0, len(bitmap), VECTOR_WORDS):
        store(address(bitmap, word), repeat(0))
    if movie < len(likers.list_starts):
        starts = likers.list_starts[movie]
        for position in likers.lists[starts[block] : starts[block + 1]]:
            bitmap[position >> 6] |= 1 << (position & WORD - 1)


@step
def fetch_ahead(likers: Likers, block: int, movies: np.ndarray) -> None:
    """Start loading who likes these movies."""
    _, words, first_word, bitmap_count = likers.blocks[block]
    for movie in movies[::-1]:
        if movie < bitmap_count:
            for word in range(0, min(words, PREFETCHED_WORDS), VECTOR_WORDS):
                prefetch(address(likers.bitmaps, first_word + movie * words + word))
        elif movie < len(likers.list_starts):
            prefetch(address(likers.lists, likers.list_starts[movie, block]))


@step
def count_block(
    likers: Likers, block: int, query: np.ndarray, counters: Counters, opened: Counted
) -> Counted:
    """Count the query's movies, rarest first, while the next batch's are being loaded."""
    words, bitmap_count = likers.blocks[block, WORDS], likers.blocks[block, BITMAPS]
    bitmaps = address(likers.bitmaps, likers.blocks[block, FIRST_WORD])
    # One vector is counted too quickly to hide the wait for the next batch.
    if words == VECTOR_WORDS:
        fetch_ahead(likers, block, query)
    left, open_count = len(query), opened.vectors
    while left > 0 and open_count:
        for member in range(2 * BATCH):
            place = left - 1 - member
            counters.bitmaps[member] = address(counters.everybody, 0)
            if place < 0:
                continue
            if query[place] < bitmap_count:
                counters.bitmaps[member] = bitmaps + query[place] * words * 8
            elif member < BATCH:
                _draw(likers, block, query[place], counters.drawn[member * words :][:words])
                counters.bitmaps[member] = address(counters.drawn, member * words)
            elif query[place] < len(likers.list_starts):
                prefetch(address(likers.lists, likers.list_starts[query[place], block]))
        left -= BATCH
        open_count = _count_batch(counters, opened.digits, open_count)
    return Counted(open_count, opened.digits)
