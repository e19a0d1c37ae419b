"""Counts how many of a query's movies each user of a block likes, 512 users at a time.

A user may lack only so many of the movies and still be wanted: that is their allowance. The
counters hold what is left of it, one strip for each binary digit. A user whose counter would fall
below zero is out, and a strip whose users are all out is never touched again.
"""

from typing import Any, NamedTuple

import numpy as np

from recommender.movies.engine.user_knn.index import BITMAPS, FIRST_WORD, WORDS, Likers
from recommender.movies.engine.user_knn.strips import (
    STRIP_BYTES,
    STRIP_WORDS,
    WORD,
    address,
    any_set,
    count_set,
    load,
    prefetch,
    repeat,
    store,
)
from recsite.ml.arrays import aligned_zeros
from recsite.ml.kernels import step

# Movies that are counted in one pass over a block, and the digits that such a pass works on.
GROUP, GROUP_DIGITS = 8, 3
MAX_DIGITS = 31
# The processor takes about this long to see for itself that a bitmap is being read.
PREFETCHED_WORDS = 256


class Tally(NamedTuple):
    """Working memory for one block."""

    counters: np.ndarray  # for each strip: who is still in, then each digit from the lowest
    needed: np.ndarray  # for each strip: the shared movies of a user whose counter ends at zero
    open_strips: np.ndarray  # the strips in which somebody is still in
    drawn: np.ndarray  # a group's lists, drawn as bitmaps
    everybody: np.ndarray  # a bitmap of ones, which fills up the last group
    bitmaps: np.ndarray  # the addresses of a group's bitmaps, and then of the next group's

    @classmethod
    def with_room(cls, words: int) -> "Tally":
        everybody = aligned_zeros(words)
        everybody[:] = -1
        return cls(
            aligned_zeros((MAX_DIGITS + 1) * words),
            aligned_zeros(words // STRIP_WORDS),
            aligned_zeros(words // STRIP_WORDS),
            aligned_zeros(GROUP * words),
            everybody,
            aligned_zeros(2 * GROUP),
        )


class Counted(NamedTuple):
    strips: int  # how many are open
    digits: int  # of each counter


@step
def digits_for(allowance: int) -> int:
    digits = GROUP_DIGITS
    while allowance >> digits:
        digits += 1
    return digits


@step
def first_word(strip: int, digits: int) -> int:
    """Where a strip starts in `counters`."""
    return strip * (digits + 1) * STRIP_WORDS


@step
def open_strip(tally: Tally, strip: int, digits: int, users: Any, allowance: int) -> None:
    location = address(tally.counters, first_word(strip, digits))
    store(location, users)
    for digit in range(digits):
        store(location + (digit + 1) * STRIP_BYTES, repeat(-(allowance >> digit & 1)))


@step
def at_least(tally: Tally, counted: Counted, strip: int, word: int, shared: int) -> int:
    """The bits of the word's users who are still in, and share `shared` movies or more."""
    position, floor = first_word(strip, counted.digits) + word, max(0, shared - tally.needed[strip])
    if not tally.counters[position] or floor >> counted.digits:
        return 0
    enough = -1
    for digit in range(counted.digits):
        bits = tally.counters[position + (digit + 1) * STRIP_WORDS]
        enough = enough & bits if floor >> digit & 1 else enough | bits
    return enough & tally.counters[position]


@step
def reached_by(tally: Tally, counted: Counted, strip: int, users: int) -> int:
    """The most shared movies that this many of a strip's users have, found a digit at a time."""
    location, surplus = address(tally.counters, first_word(strip, counted.digits)), 0
    level = load(location)
    for digit in range(counted.digits - 1, -1, -1):
        above = level & load(location + (digit + 1) * STRIP_BYTES)
        if count_set(above) >= users:
            level, surplus = above, surplus | 1 << digit
        else:
            level, users = level ^ above, users - count_set(above)
    return tally.needed[strip] + surplus


@step
def shared_by(tally: Tally, counted: Counted, strip: int, word: int, bit: int) -> int:
    position, shared = first_word(strip, counted.digits) + word, tally.needed[strip]
    for digit in range(counted.digits):
        shared += (tally.counters[position + (digit + 1) * STRIP_WORDS] >> bit & 1) << digit
    return shared


@step
def _add(first: Any, second: Any, third: Any) -> tuple[Any, Any]:
    """The sum and the carry of three bits."""
    return first ^ second ^ third, (first & second) | (third & (first | second))


@step
def _count_group(tally: Tally, digits: int, open_count: int) -> int:
    """Take the group's misses from each counter. Returns how many strips stay open.

    That is adding the group's likes and then taking 8 away. The likes go through a tree of adders
    into the three low digits, and whoever carries no 8 out of those must borrow one from above.
    """
    a, b, c, d, e, f, g, h = tally.bitmaps[:GROUP]
    kept = 0
    for entry in range(open_count):
        strip = tally.open_strips[entry]
        at, location = strip * STRIP_BYTES, address(tally.counters, first_word(strip, digits))
        ones, twos_ab = _add(load(location + STRIP_BYTES), load(a + at), load(b + at))
        ones, twos_cd = _add(ones, load(c + at), load(d + at))
        ones, twos_ef = _add(ones, load(e + at), load(f + at))
        ones, twos_gh = _add(ones, load(g + at), load(h + at))
        twos, fours_ad = _add(load(location + 2 * STRIP_BYTES), twos_ab, twos_cd)
        twos, fours_eh = _add(twos, twos_ef, twos_gh)
        fours, paid = _add(load(location + 3 * STRIP_BYTES), fours_ad, fours_eh)
        store(location + STRIP_BYTES, ones)
        store(location + 2 * STRIP_BYTES, twos)
        store(location + 3 * STRIP_BYTES, fours)
        for digit in range(GROUP_DIGITS, digits):
            bits = load(location + (digit + 1) * STRIP_BYTES)
            store(location + (digit + 1) * STRIP_BYTES, bits ^ paid ^ repeat(-1))
            paid = paid | bits
        users = load(location) & paid
        store(location, users)
        if any_set(users):
            tally.open_strips[kept] = strip
            kept += 1
            for member in range(GROUP, 2 * GROUP):
                prefetch(tally.bitmaps[member] + at)
    return kept


@step
def _draw(likers: Likers, block: int, movie: int, bitmap: np.ndarray) -> None:
    for word in range(0, len(bitmap), STRIP_WORDS):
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
            for word in range(0, min(words, PREFETCHED_WORDS), STRIP_WORDS):
                prefetch(address(likers.bitmaps, first_word + movie * words + word))
        elif movie < len(likers.list_starts):
            prefetch(address(likers.lists, likers.list_starts[movie, block]))


@step
def count_block(
    likers: Likers, block: int, query: np.ndarray, tally: Tally, opened: Counted
) -> Counted:
    """Count the query's movies, rarest first, while the next group's are being loaded."""
    words, bitmap_count = likers.blocks[block, WORDS], likers.blocks[block, BITMAPS]
    bitmaps = address(likers.bitmaps, likers.blocks[block, FIRST_WORD])
    # One strip is counted too quickly to hide the wait for the next group.
    if words == STRIP_WORDS:
        fetch_ahead(likers, block, query)
    left, open_count = len(query), opened.strips
    while left > 0 and open_count:
        for member in range(2 * GROUP):
            place = left - 1 - member
            tally.bitmaps[member] = address(tally.everybody, 0)
            if place < 0:
                continue
            if query[place] < bitmap_count:
                tally.bitmaps[member] = bitmaps + query[place] * words * 8
            elif member < GROUP:
                _draw(likers, block, query[place], tally.drawn[member * words :][:words])
                tally.bitmaps[member] = address(tally.drawn, member * words)
            elif query[place] < len(likers.list_starts):
                prefetch(address(likers.lists, likers.list_starts[query[place], block]))
        left -= GROUP
        open_count = _count_group(tally, opened.digits, open_count)
    return Counted(open_count, opened.digits)
