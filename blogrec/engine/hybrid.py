"""The default method: scores each post's candidates, then drops those that should not show."""

from typing import NamedTuple

import numpy as np

from blogrec.engine.index import Index
from blogrec.engine.neighbours import KEYWORDS, TITLES
from blogrec.engine.terms import PHRASE, TAG, WORD

# Fitted by `python -m benchmarks.blogs_quality --fit`.
WEIGHTS = {
    "words": 0.592,
    "phrases": 0.395,
    "keywords": 0.418,
    "titles": 0.397,
    "tags": 0.908,
    "length": 0.350,
    "posts apart": -0.264,
    "rivals between": -0.464,
}
# A pair shows if its evidence is this share of that of the blog's median best match.
FLOOR = 0.4
HIGHEST_FLOOR = 0.1
EVIDENCE = np.array([1, 3, 0.05, 0, 0.5], np.float32)  # A weight for each of the MEASURES.
DUPLICATE = 0.75  # The share of rare phrases above which two posts are one article.
SHOWN = 5  # The length of list in which hubs are counted.
POSTS_PER_CHUNK = 256  # So that comparing all pairs of their candidates fits the cache.


class Lists(NamedTuple):
    """Both are (posts, limit), best first. A list that ends early is filled with -1 and 0."""

    related: np.ndarray
    scores: np.ndarray


def rank(
    index: Index, limit: int, weights: np.ndarray | None = None, floor: float = FLOOR
) -> Lists:
    """Scores are from 0 to 1."""
    if weights is None:
        weights = np.array(list(WEIGHTS.values()), np.float32)
    candidates = index.matches.candidates
    merits = sum(weight * each for weight, each in zip(weights, features(index), strict=True))
    scores = 1 / (1 + np.exp(-merits))
    scores[(candidates < 0) | _below_floor(index, floor)] = 0
    originals = _find_originals(index)
    scores[originals[candidates] == originals[:, None]] = 0
    _drop_repeats(candidates, scores, originals)
    _curb_hubs(candidates, scores)
    return best_of(candidates, scores, limit)


def best_of(candidates: np.ndarray, scores: np.ndarray, limit: int) -> Lists:
    order = np.argsort(-scores, axis=1, kind="stable")[:, :limit]
    scores = np.take_along_axis(scores, order, axis=1)
    return Lists(np.where(scores > 0, np.take_along_axis(candidates, order, axis=1), -1), scores)


def features(index: Index) -> list[np.ndarray]:
    """A (posts, CANDIDATES) array for each of the WEIGHTS."""
    candidates, measures = index.matches
    words, phrases, keywords, titles = (
        _standing(measures[..., measure], candidates)
        for measure in (WORD, PHRASE, KEYWORDS, TITLES)
    )
    lengths = np.log(index.facts.lengths.clip(30, 3000).astype(np.float32))
    # Posts with the same date have no order, so each is as far from the rest as any might be.
    _, date, ties = np.unique(index.facts.times, return_inverse=True, return_counts=True)
    places = (np.cumsum(ties) - ties / 2).astype(np.float32)[date]
    doubt = ties.astype(np.float32)[date] / 4
    offsets = places[candidates] - places[:, None]
    apart = np.abs(offsets) + doubt[candidates] + doubt[:, None] + 0.5
    return [
        *(np.log(each + 0.1) for each in (words, phrases, keywords, titles)),
        np.sqrt(measures[..., TAG]),
        lengths[candidates] - np.float32(np.log(500)),
        np.log(apart / 30),
        np.log1p(_count_rivals(offsets, words + phrases)),
    ]


def _standing(similarity: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """A similarity against the ten best of both posts, so that being like everything is no help."""
    best = np.sort(similarity, axis=1)[:, -10:]
    scale = 1 / np.sqrt(best.mean(axis=1) + 1e-3)
    return similarity * scale[:, None] * scale[candidates]


def _below_floor(index: Index, share: float) -> np.ndarray:
    """The pairs that have too little in common, however they compare with other candidates.

    Cosines run lower in some languages, so each has its own floor. A few posts cannot show
    what is usual, so their floor stays near the highest.
    """
    evidence = index.matches.measures @ EVIDENCE
    best, groups = evidence.max(axis=1), index.facts.groups()
    floors = np.zeros(len(best), np.float32)
    for group in np.unique(groups):
        posts = groups == group
        trust = posts.sum() / (posts.sum() + 30)
        usual = trust * np.median(best[posts]) + (1 - trust) * HIGHEST_FLOOR / FLOOR
        floors[posts] = min(share * usual, HIGHEST_FLOOR)
    return evidence < floors[:, None]


def _find_originals(index: Index) -> np.ndarray:
    """For each post, the first of those that are the same article."""
    candidates, measures = index.matches
    _, firsts, copies = np.unique(index.facts.fingerprints, return_index=True, return_inverse=True)
    originals = firsts[copies]
    posts, places = np.nonzero(measures[..., [WORD, PHRASE]].min(axis=2) >= DUPLICATE)
    others = candidates[posts, places]
    np.minimum.at(originals, np.r_[posts, others], originals[np.r_[others, posts]])
    return originals


def _curb_hubs(candidates: np.ndarray, scores: np.ndarray) -> None:
    """A post that would show under too many others stays only where it scores best."""
    allowed = int(np.clip(len(scores) / 3, 2 * SHOWN, 8 * SHOWN))
    lowest = np.zeros(len(scores), np.float32)
    for _ in range(3):  # Dropping one hub can promote the next.
        shown, shown_scores = best_of(candidates, scores, SHOWN)
        hubs = np.flatnonzero(np.bincount(shown[shown >= 0], minlength=1) > allowed)
        if not len(hubs):
            return
        places = np.isin(shown, hubs)
        posts, values = shown[places], shown_scores[places]
        order = np.lexsort((-values, posts))
        lowest[hubs] = values[order][np.searchsorted(posts[order], hubs) + allowed - 1]
        scores[scores < lowest[candidates]] = 0


def _count_rivals(offsets: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """How many candidates nearly as strong were published between the post and this one.

    In a series, the next part is a better suggestion than the part after it.
    """
    rivals = np.zeros(offsets.shape, np.float32)
    for first in range(0, len(offsets), POSTS_PER_CHUNK):
        some = slice(first, first + POSTS_PER_CHUNK)
        own, rival = offsets[some, :, None], offsets[some, None, :]
        counted = (np.minimum(own, 0) < rival) & (rival < np.maximum(own, 0))
        counted &= strengths[some, None, :] > np.float32(0.8) * strengths[some, :, None]
        rivals[some] = counted.sum(axis=2, dtype=np.uint8)
    return rivals


def _drop_repeats(candidates: np.ndarray, scores: np.ndarray, originals: np.ndarray) -> None:
    """Where a list has two copies of an article, keeps the one that scores higher."""
    is_copied = np.bincount(originals)[originals] > 1
    posts, places = np.nonzero(is_copied[candidates] & (scores > 0))
    lists = posts * len(originals) + originals[candidates[posts, places]]
    order = np.lexsort((-scores[posts, places], lists))
    repeats = order[1:][np.diff(lists[order]) == 0]
    scores[posts[repeats], places[repeats]] = 0
