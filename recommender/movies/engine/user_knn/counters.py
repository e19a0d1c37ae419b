"""Bit-sliced counters of how many of a query's movies each user of a block likes.

Each binary digit of the counts has a bitmap, and a SIMD vector holds one bit for each of 512 users.

A user is out once the movies still to come cannot bring their count up to what they need. A vector
whose users are all out is never touched again.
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

# Movies that are counted in one pass over a block, and the digits that such a pass always works on.
BATCH, BATCH_DIGITS = 8, 4
MAX_DIGITS = 31
# The processor takes about this long to see for itself that a bitmap is being read.
PREFETCHED_WORDS = 256


class Counters(NamedTuple):
    """Working memory for one block."""

    digits: np.ndarray  # (digits, words), from the lowest
    still_in: np.ndarray  # a bitmap of the users who may have a place
    needed: np.ndarray  # for each vector: the shared movies that this takes
    open_vectors: np.ndarray  # the vectors in which somebody is still in
    everybody: np.ndarray  # a bitmap of ones
    nobody: np.ndarray  # a bitmap of zeros, which fills up the last batch
    bitmaps: np.ndarray  # the addresses of a batch's bitmaps, and then of the next batch's

    @classmethod
    def with_room(cls, words: int) -> Counters:
        everybody = aligned_zeros(words)
        everybody[:] = -1
        return cls(
            aligned_zeros(MAX_DIGITS * words).reshape(MAX_DIGITS, words),
            aligned_zeros(words),
            aligned_zeros(words // VECTOR_WORDS),
            aligned_zeros(words // VECTOR_WORDS),
            everybody,
            aligned_zeros(words),
            aligned_zeros(2 * BATCH),
        )


class Counted(NamedTuple):
    vectors: int  # how many are open
    digits: int  # how many are in use. The higher ones hold leftovers


@step
def at_least(counters: Counters, counted: Counted, word: int, shared: int) -> int:
    """The bits of the word's users who are still in, and share `shared` movies or more."""
    if not counters.still_in[word] or shared >> counted.digits:
        return 0
    enough = np.int64(-1)
    for digit in range(counted.digits):
        enough = _compare(enough, counters.digits[digit, word], shared >> digit)
    return enough & counters.still_in[word]


@step
def reached_by(counters: Counters, counted: Counted, vector: int, users: int) -> int:
    """The most shared movies that this many of a vector's users have, found a digit at a time."""
    level, shared = load(address(counters.still_in, vector * VECTOR_WORDS)), 0
    for digit in range(counted.digits - 1, -1, -1):
        above = level & load(address(counters.digits[digit], vector * VECTOR_WORDS))
        if count_set(above) >= users:
            level, shared = above, shared | 1 << digit
        else:
            level, users = level ^ above, users - count_set(above)
    return shared


@step
def shared_by(counters: Counters, counted: Counted, word: int, bit: int) -> int:
    shared = 0
    for digit in range(counted.digits):
        shared |= (counters.digits[digit, word] >> bit & 1) << digit
    return shared


@step
def _with_digit(counters: Counters, digits: int, words: int) -> int:
    """Take one more digit into use."""
    for word in range(0, words, VECTOR_WORDS):
        store(address(counters.digits[digits], word), repeat(0))
    return digits + 1


@step
def _count_lists(likers: Likers, block: int, movies: np.ndarray, counters: Counters) -> int:
    """Start the counts with the movies that have no bitmap. Returns the digits in use."""
    words, digits, ones = likers.blocks[block, WORDS], 0, counters.digits[0]
    while digits < BATCH_DIGITS:
        digits = _with_digit(counters, digits, words)
    for movie in movies:
        if movie >= len(likers.list_starts):
            break
        starts = likers.list_starts[movie]
        for entry in range(starts[block], starts[block + 1]):
            word, bit = likers.lists[entry] >> 6, 1 << (likers.lists[entry] & WORD - 1)
            ones[word] ^= bit
            # These movies are rare, so few users like two of them.
            digit = 0
            while not counters.digits[digit, word] & bit:
                digit += 1
                if digit == digits:
                    digits = _with_digit(counters, digits, words)
                counters.digits[digit, word] ^= bit
    return digits


@step
def _add(first: Any, second: Any, third: Any) -> tuple[Any, Any]:
    """The sum and the carry of three bits."""
    either = first ^ second
    return either ^ third, (first & second) | (either & third)


@step
def _compare(enough: Any, bits: Any, bar: int) -> Any:
    """Who reaches a bar, given who does on the lower digits. `bar` starts at this digit."""
    return enough & bits if bar & 1 else enough | bits


@step
def _count_batch(counters: Counters, counted: Counted, words: int, movies_left: int) -> Counted:
    """Add a batch's likes to each count, through a tree of adders, and drop those who are out."""
    a, b, c, d, e, f, g, h = counters.bitmaps[:BATCH]
    lowest, stride = address(counters.digits[0], 0), counters.digits.strides[0]
    kept, digits = 0, counted.digits
    for entry in range(counted.vectors):
        vector = counters.open_vectors[entry]
        at = vector * VECTOR_BYTES
        location = lowest + at
        ones, twos_ab = _add(load(a + at), load(b + at), load(location))
        ones, twos_cd = _add(load(c + at), load(d + at), ones)
        twos, fours_ad = _add(twos_ab, twos_cd, load(location + stride))
        ones, twos_ef = _add(load(e + at), load(f + at), ones)
        ones, twos_gh = _add(load(g + at), load(h + at), ones)
        twos, fours_eh = _add(twos_ef, twos_gh, twos)
        fours, carry = _add(fours_ad, fours_eh, load(location + 2 * stride))
        eights = load(location + 3 * stride)
        eights, carry = eights ^ carry, eights & carry
        store(location, ones)
        store(location + stride, twos)
        store(location + 2 * stride, fours)
        store(location + 3 * stride, eights)

        bar = max(0, counters.needed[vector] - movies_left)
        enough = _compare(
            _compare(_compare(repeat(-1), ones, bar), twos, bar >> 1), fours, bar >> 2
        )
        enough = _compare(enough, eights, bar >> 3)
        for digit in range(BATCH_DIGITS, digits):
            bits = load(location + digit * stride)
            store(location + digit * stride, bits ^ carry)
            enough, carry = _compare(enough, bits ^ carry, bar >> digit), bits & carry
        if any_set(carry):
            digits = _with_digit(counters, digits, words)
            store(location + (digits - 1) * stride, carry)
            enough = _compare(enough, carry, bar >> digits - 1)

        users = load(address(counters.still_in, 0) + at) & enough
        if any_set(users) and not bar >> digits:
            store(address(counters.still_in, 0) + at, users)
            counters.open_vectors[kept] = vector
            kept += 1
            for member in range(BATCH, 2 * BATCH):
                prefetch(counters.bitmaps[member] + at)
    return Counted(kept, digits)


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
    likers: Likers, block: int, query: np.ndarray, counters: Counters, vectors: int
) -> Counted:
    """Count the query's movies, rarest first, while the next batch's are being loaded."""
    words, left = likers.blocks[block, WORDS], len(query)
    bitmaps = address(likers.bitmaps, likers.blocks[block, FIRST_WORD])
    while left and query[left - 1] >= likers.blocks[block, BITMAPS]:
        left -= 1
    # One vector is counted too quickly to hide the wait for the next batch.
    fetch_ahead(likers, block, query if words == VECTOR_WORDS else query[left:])
    counted = Counted(vectors, _count_lists(likers, block, query[left:], counters))
    while counted.vectors:
        for member in range(2 * BATCH):
            counters.bitmaps[member] = address(counters.nobody, 0)
            if member < left:
                counters.bitmaps[member] = bitmaps + query[left - 1 - member] * words * 8
        left = max(0, left - BATCH)
        counted = _count_batch(counters, counted, words, left)
        if not left:
            break
    return counted
