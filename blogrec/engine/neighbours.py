"""Finds each post's likeliest matches, and measures how alike each such pair is."""

import numpy as np

from blogrec.engine.terms import PHRASE, TAG, WORD
from blogrec.engine.vectors import Vectors
from blogrec.engine.words import empty_table, find_slot
from recsite.ml.kernels import compiled
from recsite.ml.top_k import keep_best

CANDIDATES = 40
# A search reads a post's rarest terms first and stops after about this many postings, so its
# cost does not grow with the blog.
POSTINGS_PER_SEARCH = 8_000

MEASURES = ("words", "phrases", "tags", "keywords", "titles")
KEYWORDS, TITLES = 3, 4  # The first three are the cosines of the three kinds of term.
SEARCH_WEIGHTS = np.zeros(4, np.float32)
SEARCH_WEIGHTS[[WORD, PHRASE, TAG]] = 1.0, 3.0, 0.03


def search(vectors: Vectors, groups: np.ndarray, term_posts: np.ndarray) -> np.ndarray:
    """(posts, CANDIDATES): the best matches within each post's group, then -1."""
    ends, posts, weights = _invert(*vectors[:3], term_posts)
    return _search(*vectors[:3], ends, posts, weights, groups)


def search_all(vectors: Vectors, groups: np.ndarray, rows: np.ndarray, limit: int) -> np.ndarray:
    """The same for a few posts, by one pass over every vector, with no inverted index."""
    return _scan(*vectors[:3], groups, rows, limit)


def compare(vectors: Vectors, rows: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """(rows, candidates, MEASURES). Each measure is the same seen from either post."""
    return _compare(*vectors, rows, candidates)


@compiled
def _invert(
    starts: np.ndarray, columns: np.ndarray, weights: np.ndarray, term_posts: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Term t's postings are `ends[t]:ends[t + 1]`."""
    ends = np.zeros(len(term_posts) + 1, np.int32)
    for term in range(1, len(term_posts)):
        ends[term + 1] = ends[term] + term_posts[term - 1]
    posts, posting_weights = np.empty(len(columns), np.int32), np.empty(len(columns), np.float32)
    for post in range(len(starts) - 1):
        for entry in range(starts[post], starts[post + 1]):
            term = (columns[entry] >> 2) + 1
            posts[ends[term]], posting_weights[ends[term]] = post, weights[entry]
            ends[term] += 1
    return ends, posts, posting_weights


@compiled
def _search(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    ends: np.ndarray,
    posts: np.ndarray,
    posting_weights: np.ndarray,
    groups: np.ndarray,
) -> np.ndarray:
    found = np.full((len(groups), CANDIDATES), -1, np.int32)
    scores = np.zeros(len(groups), np.float32)
    touched = np.empty(len(groups) + 1, np.int32)
    for post in range(len(groups)):
        first, end = starts[post], starts[post + 1]
        # A term's level is the logarithm of its number of postings.
        levels, costs = np.empty(end - first, np.int64), np.zeros(64, np.int64)
        for entry in range(first, end):
            size = ends[(columns[entry] >> 2) + 1] - ends[columns[entry] >> 2]
            levels[entry - first] = int(2 * np.log2(np.float32(size)))
            costs[levels[entry - first]] += size if size > 1 else 0
        last, spare = 0, POSTINGS_PER_SEARCH
        while last < 63 and costs[last] <= spare:
            spare -= costs[last]
            last += 1
        count = 0
        for entry in range(first, end):
            level = levels[entry - first]
            if level == 0 or level > last:
                continue
            begin, stop = ends[columns[entry] >> 2], ends[(columns[entry] >> 2) + 1]
            if level == last:
                begin = max(begin, stop - spare)
                spare -= stop - begin
            weight = weights[entry] * SEARCH_WEIGHTS[columns[entry] & 3]
            for posting in range(begin, stop):
                other = np.uint32(posts[np.uint32(posting)])
                touched[np.uint32(count)] = other
                count += scores[other] == 0
                scores[other] += weight * posting_weights[np.uint32(posting)]
        best, best_scores = found[post], np.zeros(CANDIDATES, np.float32)
        for at in range(count):
            match = touched[at]
            if scores[match] > best_scores[-1] and match != post and groups[match] == groups[post]:
                keep_best(best, best_scores, match, scores[match])
            scores[match] = 0
    return found


@compiled
def _scan(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    rows: np.ndarray,
    limit: int,
) -> np.ndarray:
    capacity = 0
    for row in rows:
        capacity += starts[row + 1] - starts[row]
    table, keys = empty_table(8 * capacity), np.empty(capacity, np.int32)
    wanted = np.zeros((capacity, len(rows)), np.float32)
    count = 0
    for query in range(len(rows)):
        for entry in range(starts[rows[query]], starts[rows[query] + 1]):
            slot = find_slot(table, keys, columns[entry])
            if table[slot] < 0:
                table[slot], keys[count] = count, columns[entry]
                count += 1
            wanted[table[slot], query] = weights[entry] * SEARCH_WEIGHTS[columns[entry] & 3]
    found = np.full((len(rows), limit), -1, np.int32)
    best_scores = np.zeros((len(rows), limit), np.float32)
    scores = np.zeros(len(rows), np.float32)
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
    return found


@compiled
def _compare(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    title_starts: np.ndarray,
    title_columns: np.ndarray,
    title_weights: np.ndarray,
    rows: np.ndarray,
    candidates: np.ndarray,
) -> np.ndarray:
    measures = np.zeros((len(rows), candidates.shape[1], len(MEASURES)), np.float32)
    # A flag for each value of a column's low bits rules out most misses without a branch.
    maybe = np.zeros(1 << 16, np.uint8)
    hits = np.empty(np.max(starts[1:] - starts[:-1]) + 1 if len(rows) else 0, np.int64)
    for query in range(len(rows)):
        post = rows[query]
        first, end = starts[post], starts[post + 1]
        table, own_title = empty_table(2 * (end - first)), np.zeros(end - first, np.float32)
        for entry in range(first, end):
            table[find_slot(table, columns, columns[entry])] = entry
            maybe[columns[entry] >> 2 & 0xFFFF] = 1
        for entry in range(title_starts[post], title_starts[post + 1]):
            own = table[find_slot(table, columns, title_columns[entry])]
            own_title[own - first] = title_weights[entry]
        for place in range(candidates.shape[1]):
            other, sums, count = candidates[query, place], measures[query, place], 0
            if other < 0:
                continue
            for entry in range(starts[other], starts[other + 1]):
                hits[np.uint64(count)] = entry
                count += maybe[columns[np.uint64(entry)] >> 2 & 0xFFFF]
            for entry in hits[:count]:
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
    return measures
