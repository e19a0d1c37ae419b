"""Finds each post's likeliest matches, and measures how alike each such pair is."""

import numpy as np

from blogrec.engine.loops import clear_table, find_slot, loop, table_space
from blogrec.engine.terms import PHRASE, TAG, WORD
from blogrec.engine.vectors import Vectors
from recsite.ml.top_k import keep_best

CANDIDATES = 40
# A search reads a post's rarest terms first and stops after about this many postings, so its
# cost does not grow with the blog.
POSTINGS_PER_SEARCH = 8_000
LEVELS = 64  # A term's level is twice the logarithm of its number of postings.

MEASURES = ("words", "phrases", "tags", "keywords", "titles")
KEYWORDS, TITLES = 3, 4  # The first three are the cosines of the three kinds of term.
SEARCH_WEIGHTS = np.zeros(4, np.float32)
SEARCH_WEIGHTS[[WORD, PHRASE, TAG]] = 1.0, 3.0, 0.03


def search(vectors: Vectors, groups: np.ndarray, term_posts: np.ndarray) -> np.ndarray:
    """(posts, CANDIDATES): the best matches within each post's group, then -1."""
    ends = np.zeros(len(term_posts) + 1, np.int32)
    np.cumsum(term_posts[:-1], out=ends[2:])
    postings = (ends, np.empty_like(vectors.columns), np.empty_like(vectors.weights))
    _invert(*vectors[:3], *postings)
    found, best_scores = _no_matches(len(groups), CANDIDATES)
    levels, costs = np.empty(_longest(vectors), np.int64), np.empty(LEVELS, np.int64)
    scores, touched = np.zeros(len(groups), np.float32), np.empty(len(groups) + 1, np.int32)
    _search(*vectors[:3], *postings, groups, levels, costs, scores, touched, found, best_scores)
    return found


def search_all(vectors: Vectors, groups: np.ndarray, rows: np.ndarray, limit: int) -> np.ndarray:
    """The same for a few posts, by one pass over every vector, with no inverted index."""
    capacity = int(np.diff(vectors.starts)[rows].sum())
    space, keys = table_space(8 * capacity), np.empty(capacity, np.int32)
    wanted, scores = np.zeros((capacity, len(rows)), np.float32), np.zeros(len(rows), np.float32)
    found, best_scores = _no_matches(len(rows), limit)
    _scan(*vectors[:3], groups, rows, space, keys, wanted, scores, found, best_scores)
    return found


def compare(vectors: Vectors, rows: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """(rows, candidates, MEASURES). Each measure is the same seen from either post."""
    measures = np.zeros((*candidates.shape, len(MEASURES)), np.float32)
    longest = _longest(vectors)
    space, own_title = table_space(2 * longest), np.zeros(longest, np.float32)
    maybe, hits = np.zeros(1 << 16, np.uint8), np.empty(longest + 1, np.int64)
    _compare(*vectors, rows, candidates, space, own_title, maybe, hits, measures)
    return measures


def _no_matches(rows: int, limit: int) -> tuple[np.ndarray, np.ndarray]:
    return np.full((rows, limit), -1, np.int32), np.zeros((rows, limit), np.float32)


def _longest(vectors: Vectors) -> int:
    return int(np.diff(vectors.starts).max(initial=0))


@loop
def _invert(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    ends: np.ndarray,
    posts: np.ndarray,
    posting_weights: np.ndarray,
) -> None:
    """Term t's postings start at `ends[t + 1]` before, and are `ends[t]:ends[t + 1]` after."""
    for post in range(len(starts) - 1):
        for entry in range(starts[post], starts[post + 1]):
            term = (columns[entry] >> 2) + 1
            posts[ends[term]], posting_weights[ends[term]] = post, weights[entry]
            ends[term] += 1


@loop
def _search(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    ends: np.ndarray,
    posts: np.ndarray,
    posting_weights: np.ndarray,
    groups: np.ndarray,
    levels: np.ndarray,
    costs: np.ndarray,
    scores: np.ndarray,
    touched: np.ndarray,
    found: np.ndarray,
    found_scores: np.ndarray,
) -> None:
    """`costs` counts a post's postings by level. `scores` is all zeros between two posts."""
    for post in range(len(groups)):
        first, end = starts[post], starts[post + 1]
        for level in range(LEVELS):
            costs[level] = 0
        for entry in range(first, end):
            size = ends[(columns[entry] >> 2) + 1] - ends[columns[entry] >> 2]
            levels[entry - first] = int(2 * np.log2(np.float32(size)))
            costs[levels[entry - first]] += size if size > 1 else 0
        last, spare = 0, POSTINGS_PER_SEARCH
        while last < LEVELS - 1 and costs[last] <= spare:
            spare -= costs[last]
            last += 1
        count = 0
        for entry in range(first, end):
            level = levels[entry - first]
            if level == 0 or level > last:
                continue
            begin, stop = ends[columns[entry] >> 2], ends[(columns[entry] >> 2) + 1]
            if level == last:
                begin = begin if begin > stop - spare else stop - spare
                spare -= stop - begin
            weight = weights[entry] * SEARCH_WEIGHTS[columns[entry] & 3]
            for posting in range(begin, stop):
                other = np.uint32(posts[np.uint32(posting)])
                touched[np.uint32(count)] = other
                count += scores[other] == 0
                scores[other] += weight * posting_weights[np.uint32(posting)]
        best, best_scores = found[post], found_scores[post]
        for at in range(count):
            match = touched[at]
            if scores[match] > best_scores[-1] and match != post and groups[match] == groups[post]:
                keep_best(best, best_scores, match, scores[match])
            scores[match] = 0


@loop
def _scan(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    rows: np.ndarray,
    space: np.ndarray,
    keys: np.ndarray,
    wanted: np.ndarray,
    scores: np.ndarray,
    found: np.ndarray,
    best_scores: np.ndarray,
) -> None:
    """`wanted[k, q]` is the weight that query q gives to the column `keys[k]`."""
    table = space[: clear_table(space, 8 * len(keys))]
    count = 0
    for query in range(len(rows)):
        for entry in range(starts[rows[query]], starts[rows[query] + 1]):
            slot = find_slot(table, keys, columns[entry])
            if table[slot] < 0:
                table[slot], keys[count] = count, columns[entry]
                count += 1
            wanted[table[slot], query] = weights[entry] * SEARCH_WEIGHTS[columns[entry] & 3]
    for post in range(len(groups)):
        for entry in range(starts[post], starts[post + 1]):
            key = table[find_slot(table, keys, columns[entry])]
            for query in range(len(rows) if key >= 0 else 0):
                scores[query] += wanted[key, query] * weights[entry]
        for query in range(len(rows)):
            is_better = scores[query] > best_scores[query, -1]
            if is_better and post != rows[query] and groups[post] == groups[rows[query]]:
                keep_best(found[query], best_scores[query], post, scores[query])
            scores[query] = 0


@loop
def _compare(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    title_starts: np.ndarray,
    title_columns: np.ndarray,
    title_weights: np.ndarray,
    rows: np.ndarray,
    candidates: np.ndarray,
    space: np.ndarray,
    own_title: np.ndarray,
    maybe: np.ndarray,
    hits: np.ndarray,
    measures: np.ndarray,
) -> None:
    """`maybe` flags a column's low bits, which rules out most misses without a branch."""
    for query in range(len(rows)):
        post = rows[query]
        first, end = starts[post], starts[post + 1]
        table = space[: clear_table(space, 2 * (end - first))]
        for entry in range(first, end):
            own_title[entry - first] = 0
            table[find_slot(table, columns, columns[entry])] = entry
            maybe[columns[entry] >> 2 & 0xFFFF] = 1
        for entry in range(title_starts[post], title_starts[post + 1]):
            own = table[find_slot(table, columns, title_columns[entry])]
            own_title[own - first] = title_weights[entry]
        for place in range(candidates.shape[1]):
            other, sums, count = candidates[query, place], measures[query, place], np.int64(0)
            if other < 0:
                continue
            for entry in range(starts[other], starts[other + 1]):
                hits[np.uint64(count)] = entry
                count += np.int64(maybe[columns[np.uint64(entry)] >> 2 & 0xFFFF])
            for hit in range(count):
                entry = hits[hit]
                own = table[find_slot(table, columns, columns[entry])]
                if own >= 0:
                    kind, product = columns[entry] & 3, weights[own] * weights[entry]
                    sums[kind] += product
                    sums[KEYWORDS] += product * product * (kind == WORD)
                    sums[TITLES] += own_title[own - first] * weights[entry]
            for entry in range(title_starts[other], title_starts[other + 1]):
                own = table[find_slot(table, columns, title_columns[entry])]
                if own >= 0:
                    sums[TITLES] += title_weights[entry] * weights[own]
            sums[KEYWORDS] = np.sqrt(sums[KEYWORDS])
        for entry in range(first, end):
            maybe[columns[entry] >> 2 & 0xFFFF] = 0
