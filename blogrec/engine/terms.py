"""Counts each post's terms: its words, its phrases and its tags.

A phrase is two words with nothing but stop words between them. In a script without spaces, a
word is two characters and a phrase is three.
"""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest, xxh32_intdigest

from blogrec.engine.document import Document
from blogrec.engine.languages import Clues, find_stop_words
from blogrec.engine.loops import Integer, clear_table, find_slot, loop, mix, table_space
from blogrec.engine.words import Script, Words, split_words

# A term is a hash whose two low bits give its kind.
WORD, PHRASE, TAG = 0, 1, 2
FIELDS = 3  # How many texts a document has.
BATCH = 256


class Counts(NamedTuple):
    """Post i has entries `starts[i]:starts[i + 1]`, one for each of its distinct terms."""

    starts: np.ndarray
    terms: np.ndarray
    in_title: np.ndarray
    in_text: np.ndarray
    clues: Clues
    lengths: np.ndarray
    times: np.ndarray
    languages: np.ndarray
    editions: np.ndarray
    fingerprints: np.ndarray


def count_terms(documents: Iterable[Document]) -> Counts:
    """Reads the documents a batch at a time, so their text is never all in memory."""
    stream = iter(documents)
    batches = [_count_batch(list(islice(stream, BATCH)))]
    while batch := list(islice(stream, BATCH)):
        batches.append(_count_batch(batch))
    sizes, terms, in_title, in_text, votes, scripts, *rest = map(
        np.concatenate, zip(*batches, strict=True)
    )
    starts = np.concatenate([[0], np.cumsum(sizes)])
    return Counts(starts, terms, in_title, in_text, Clues(votes, scripts), *rest)


def spell_terms(document: Document) -> dict[int, str]:
    """The text that each of a document's terms stands for."""
    words, _, (terms, starts, bounds) = _list_terms([document])
    spelled = {_tag_term(tag): tag for tag in document.tags}
    for field, text in enumerate(document.texts):
        for entry in range(starts[field], starts[field + 1]):
            first, last = bounds[entry]
            spelling = text[words.spans[first, 0] : words.spans[last, 1]]
            spelled.setdefault(int(terms[entry]), " ".join(spelling.split()))
    return spelled


def _tag_term(tag: str) -> int:
    return xxh32_intdigest(tag.casefold().encode(errors="replace")) & ~3 | TAG


def _list_terms(documents: list[Document]) -> tuple[Words, Clues, tuple[np.ndarray, ...]]:
    words = split_words([text for document in documents for text in document.texts])
    stops, clues = find_stop_words(words, FIELDS, prose_fields=2)
    terms, starts = np.empty(2 * len(stops), np.uint32), np.zeros(len(words.starts), np.int64)
    bounds = np.empty((len(terms), 2), np.int32)
    _join_words(*words, stops, terms, starts, bounds)
    return words, clues, (terms, starts, bounds)


def _count_batch(documents: list[Document]) -> tuple[np.ndarray, ...]:
    words, clues, (terms, starts, _) = _list_terms(documents)
    tags = np.array([_tag_term(tag) for each in documents for tag in each.tags], np.uint32)
    tag_starts = np.cumsum([0, *(len(each.tags) for each in documents)])
    sizes, room = np.zeros(len(documents), np.int64), starts[-1] + len(tags)
    entries = (np.empty(room, np.uint32), np.zeros(room, np.uint8), np.zeros(room, np.uint8))
    space = table_space(np.diff(starts[::FIELDS] + tag_starts).max(initial=0))
    _count_distinct(terms, starts, tags, tag_starts, space, sizes, *entries)
    return (
        sizes,
        *(each[: sizes.sum()].copy() for each in entries),
        *clues,
        np.diff(words.starts[::FIELDS]),
        np.array([each.time for each in documents], np.float64),
        np.array([each.language for each in documents], "U12"),
        np.array([each.edition for each in documents], "U8"),
        _fingerprints(words),
    )


def _fingerprints(words: Words) -> np.ndarray:
    """A hash of each post's words, without the title unless the rest is too short to tell by."""
    titles, texts, ends = (
        words.starts[:-1:FIELDS],
        words.starts[1::FIELDS],
        words.starts[FIELDS::FIELDS],
    )
    firsts = np.where(ends - texts >= 20, texts, titles)
    spans = zip(firsts.tolist(), ends.tolist(), strict=True)
    return np.array([xxh3_64_intdigest(words.hashes[a:b].tobytes()) for a, b in spans], np.uint64)


@loop
def _join_words(
    starts: np.ndarray,
    hashes: np.ndarray,
    scripts: np.ndarray,
    spans: np.ndarray,
    stops: np.ndarray,
    terms: np.ndarray,
    term_starts: np.ndarray,
    bounds: np.ndarray,
) -> None:
    """Fills in each text's terms in reading order, with the first and last word of each."""
    count = 0
    for text in range(len(starts) - 1):
        previous, run = -1, 0  # `run` counts unspaced characters in a row.
        pair: Integer = 0
        for word in range(starts[text], starts[text + 1]):
            if stops[word]:
                continue
            this = np.int64(hashes[word])
            if scripts[word] < Script.CJK.value:
                run = 0
                terms[count], bounds[count, 0], bounds[count, 1] = this & ~3 | WORD, word, word
                count += 1
            else:
                run = run + 1 if run and spans[word, 0] == spans[previous, 1] else 1
            if run >= 3:
                terms[count] = mix(pair, this) & ~3 | PHRASE
                bounds[count, 0], bounds[count, 1] = word - 2, word
                count += 1
            if previous >= 0 and (run != 1 or scripts[previous] < Script.CJK.value):
                pair = mix(np.int64(hashes[previous]), this)
                terms[count] = pair & ~3 | (WORD if run >= 2 else PHRASE)
                bounds[count, 0], bounds[count, 1] = previous, word
                count += 1
            previous = word
        term_starts[text + 1] = count


@loop
def _count_distinct(
    listed: np.ndarray,
    starts: np.ndarray,
    tags: np.ndarray,
    tag_starts: np.ndarray,
    space: np.ndarray,
    sizes: np.ndarray,
    terms: np.ndarray,
    in_title: np.ndarray,
    in_text: np.ndarray,
) -> None:
    """Fills in how many distinct terms each post has, and an entry of `Counts` for each."""
    count = 0
    for post in range(len(sizes)):
        first, title_end = starts[post * FIELDS], starts[post * FIELDS + 1]
        end = starts[(post + 1) * FIELDS]
        tag_count = tag_starts[post + 1] - tag_starts[post]
        table = space[: clear_table(space, end - first + tag_count)]
        for at in range(first, end + tag_count):
            term = listed[at] if at < end else tags[tag_starts[post] + at - end]
            slot = find_slot(table, terms, term)
            if table[slot] < 0:
                table[slot], terms[count] = count, term
                count += 1
                sizes[post] += 1
            entry = table[slot]
            if at < title_end:
                in_title[entry] = 1
            elif in_text[entry] < 255:
                in_text[entry] += 1
