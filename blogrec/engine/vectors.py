"""Weighs terms by how often a post uses them and how few other posts do."""

from typing import NamedTuple

import numpy as np

from blogrec.engine.loops import loop
from blogrec.engine.terms import PHRASE, TAG, WORD, Counts

TITLE_REPEATS = 3
# Rarity is reckoned as if the blog had this many more posts, on other subjects. Otherwise a word
# that both posts of a two-post blog use would count for nothing.
UNSEEN_POSTS = 10


class Vocabulary(NamedTuple):
    """A term's number is its position here."""

    terms: np.ndarray  # Sorted.
    posts: np.ndarray  # How many posts use each.


class Vectors(NamedTuple):
    """Post i has entries `starts[i]:starts[i + 1]`. Its weights of each kind have unit length."""

    starts: np.ndarray
    columns: np.ndarray  # The term's number times four, plus its kind.
    weights: np.ndarray
    title_starts: np.ndarray  # The title's words alone, in the same form.
    title_columns: np.ndarray
    title_weights: np.ndarray


def collect_vocabulary(counts: Counts) -> Vocabulary:
    """Leaves out the phrases that only one post uses, which are most of them."""
    ordered = np.sort(counts.terms)
    is_edge = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_edge[1:-1])
    is_kept = ~(is_edge[:-1] & is_edge[1:] & (ordered.astype(np.uint8) & 3 == PHRASE))
    firsts, lasts = (np.flatnonzero(is_kept & edge) for edge in (is_edge[:-1], is_edge[1:]))
    return Vocabulary(ordered[firsts], (lasts - firsts + 1).astype(np.int32))


def weigh(
    counts: Counts, vocabulary: Vocabulary, posts: int, numbers: np.ndarray | None = None
) -> Vectors:
    """`posts` is the size of the blog. `numbers` renumbers the vocabulary's terms."""
    shift = 32 - max(len(vocabulary.terms).bit_length() - 1, 1)
    buckets = np.bincount(vocabulary.terms >> shift, minlength=1 << (32 - shift))
    directory = np.concatenate([[0], np.cumsum(buckets)]).astype(np.int32)
    users = np.arange(vocabulary.posts.max(initial=1) + 1).clip(1)
    rarity = np.log((posts + UNSEEN_POSTS) / (np.minimum(users, posts) + 0.5))
    tables = (np.arange(256 + TITLE_REPEATS) ** 0.75, rarity, users**-0.75)
    whole, titles = (
        (np.zeros(len(counts.starts), np.int64), np.empty(n, np.int32), np.empty(n, np.float32))
        for n in (len(counts.terms), np.count_nonzero(counts.in_title))
    )
    _weigh(*counts[:4], *vocabulary, directory, shift, *tables, np.zeros(TAG + 1), *whole, *titles)
    vectors = Vectors(*_trimmed(*whole), *_trimmed(*titles))
    if numbers is not None:
        for columns in (vectors.columns, vectors.title_columns):
            columns[:] = numbers[columns >> 2] << 2 | columns & 3
    return vectors


def stack(top: Vectors, bottom: Vectors) -> Vectors:
    def join(upper: tuple[np.ndarray, ...], lower: tuple[np.ndarray, ...]) -> list[np.ndarray]:
        lower = (lower[0][1:] + upper[0][-1], *lower[1:])
        return [np.concatenate(pair) for pair in zip(upper, lower, strict=True)]

    return Vectors(*join(top[:3], bottom[:3]), *join(top[3:], bottom[3:]))


def _trimmed(starts: np.ndarray, *entries: np.ndarray) -> list[np.ndarray]:
    return [starts, *(each[: starts[-1]] for each in entries)]


@loop
def _weigh(
    starts: np.ndarray,
    terms: np.ndarray,
    in_title: np.ndarray,
    in_text: np.ndarray,
    known: np.ndarray,
    known_posts: np.ndarray,
    directory: np.ndarray,
    shift: int,
    damped: np.ndarray,
    rarity: np.ndarray,
    phrase_rarity: np.ndarray,
    squares: np.ndarray,
    new_starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    title_starts: np.ndarray,
    title_columns: np.ndarray,
    title_weights: np.ndarray,
) -> None:
    """Fills the last six. A term is in `known` at or after `directory[term >> shift]`."""
    # Looking up in a loop of its own lets the processor wait for many cache misses at once.
    for entry in range(len(terms)):
        columns[entry] = directory[np.int64(terms[entry]) >> shift]
    count = title_count = 0
    for post in range(len(starts) - 1):
        squares[WORD] = squares[PHRASE] = squares[TAG] = 0
        title_square = 0.0
        for entry in range(starts[post], starts[post + 1]):
            term, number = terms[entry], columns[entry]
            while number < len(known) and known[number] < term:
                number += 1
            found = number < len(known) and known[number] == term
            users, kind = known_posts[number] if found else 1, term & 3
            if kind == PHRASE:
                weight = phrase_rarity[users]
            else:
                uses = TITLE_REPEATS * np.int64(in_title[entry]) + in_text[entry]
                weight = damped[uses] * rarity[users]
            squares[kind] += weight * weight
            if found:
                columns[count], weights[count] = number * 4 + kind, weight
                count += 1
            if found and kind == WORD and in_title[entry]:
                title_columns[title_count], title_weights[title_count] = number * 4, rarity[users]
                title_square += rarity[users] * rarity[users]
                title_count += 1
        for kind in range(TAG + 1):
            squares[kind] = np.sqrt(squares[kind])
        for entry in range(new_starts[post], count):
            weights[entry] /= squares[columns[entry] & 3]
        for entry in range(title_starts[post], title_count):
            title_weights[entry] /= np.sqrt(title_square)
        new_starts[post + 1], title_starts[post + 1] = count, title_count
