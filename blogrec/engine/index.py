"""Everything that ranking needs to know of a blog, and how a few changed posts are laid over it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from blogrec.engine import neighbours
from blogrec.engine.document import Document
from blogrec.engine.languages import Clues, name_languages
from blogrec.engine.terms import Counts, count_terms
from blogrec.engine.vectors import Vectors, Vocabulary, collect_vocabulary, stack, weigh

# A new post is offered to more posts than it lists, since it may be among the best matches of a
# post that is not among its own.
NEW_POST_REACH = 5 * neighbours.CANDIDATES


class PostFeatures(NamedTuple):
    """A row for each post."""

    lengths: np.ndarray
    times: np.ndarray
    stated_languages: np.ndarray
    editions: np.ndarray
    fingerprints: np.ndarray  # Equal for posts with the same text, whatever their titles.
    stop_words: np.ndarray
    scripts: np.ndarray

    def languages(self) -> np.ndarray:
        detected = name_languages(Clues(self.stop_words, self.scripts))
        return np.where(self.stated_languages == "", detected, self.stated_languages)

    def groups(self) -> np.ndarray:
        """A number for each post's edition and language."""
        return np.unique(np.char.add(self.editions + "/", self.languages()), return_inverse=True)[1]


class Matches(NamedTuple):
    candidates: np.ndarray  # (posts, CANDIDATES), with -1 for none.
    measures: np.ndarray  # (posts, CANDIDATES, MEASURES)


class Index(NamedTuple):
    vocabulary: Vocabulary
    vectors: Vectors
    facts: PostFeatures
    matches: Matches

    @classmethod
    def build(cls, documents: Iterable[Document]) -> Index:
        counts = count_terms(documents)
        vocabulary, facts = collect_vocabulary(counts), _facts(counts)
        vectors = weigh(counts, vocabulary, len(facts.times))
        del counts  # It is as large as the inverted index that comes next.
        candidates = neighbours.search(vectors, facts.groups(), vocabulary.posts)
        measures = neighbours.compare(vectors, np.arange(len(candidates)), candidates)
        return cls(vocabulary, vectors, facts, Matches(candidates, measures))

    def overlay(self, removed: np.ndarray, added: Iterable[Document]) -> Index:
        """An index to rank from, without the rows `removed` and with `added` as new last rows.

        The other posts keep their weights. The vocabulary does not grow, so overlay only an
        index that was built whole.
        """
        counts = count_terms(added)
        old, new = len(self.facts.times), len(counts.times)
        vocabulary, numbers = self._vocabulary_of(counts)
        vectors = stack(self.vectors, weigh(counts, vocabulary, old + new, numbers))
        facts = PostFeatures(*map(np.concatenate, zip(self.facts, _facts(counts), strict=True)))
        groups = facts.groups()
        groups[removed] = -1
        rows = np.arange(old, old + new)
        found = neighbours.search_all(vectors, groups, rows, NEW_POST_REACH)
        measured = neighbours.compare(vectors, rows, found)
        candidates = np.concatenate([self.matches.candidates, found[:, : neighbours.CANDIDATES]])
        measures = np.concatenate([self.matches.measures, measured[:, : neighbours.CANDIDATES]])
        stale = np.isin(candidates, removed)
        stale[removed] = True
        candidates[stale], measures[stale] = -1, 0
        for row, others, alike in zip(rows.tolist(), found, measured, strict=True):
            known = (others >= 0) & (others < old)
            _offer(Matches(candidates, measures), row, others[known], alike[known])
        return Index(self.vocabulary, vectors, facts, Matches(candidates, measures))

    def _vocabulary_of(self, counts: Counts) -> tuple[Vocabulary, np.ndarray]:
        """The terms of new posts, and their numbers: ours if we have them, else later ones."""
        terms, posts = np.unique(counts.terms, return_counts=True)
        known = self.vocabulary
        numbers = np.searchsorted(known.terms, terms)
        found = numbers < len(known.terms)
        found[found] = known.terms[numbers[found]] == terms[found]
        posts[found] += known.posts[numbers[found]]
        numbers[~found] = len(known.terms) + np.arange(np.count_nonzero(~found))
        return Vocabulary(terms, posts.astype(np.int32)), numbers


def _offer(matches: Matches, row: int, others: np.ndarray, measures: np.ndarray) -> None:
    """Puts `row` in place of each other post's weakest candidate, if it is a better match."""
    weights = neighbours.SEARCH_WEIGHTS[:3]
    strengths = matches.measures[others, :, :3] @ weights
    better = measures[:, :3] @ weights > strengths.min(axis=1)
    places = others[better], strengths.argmin(axis=1)[better]
    matches.candidates[places], matches.measures[places] = row, measures[better]


def _facts(counts: Counts) -> PostFeatures:
    return PostFeatures(
        counts.lengths,
        counts.times,
        counts.languages,
        counts.editions,
        counts.fingerprints,
        *counts.clues,
    )
