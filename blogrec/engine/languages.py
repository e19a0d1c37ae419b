"""Tells a post's language from its script and its stop words.

The aim is to sort one blog's posts into groups, so doubt goes to the blog's usual language.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from blogrec.engine.loops import clear_table, find_slot, loop, table_space
from blogrec.engine.words import Script, Words, split_words

_LISTS = dict(
    line.split(" ", 1)
    for line in files(__package__).joinpath("stop_words.txt").read_text("utf-8").splitlines()
)
LANGUAGES = list(_LISTS)
SCRIPTS = len(Script)
_ONE_LANGUAGE = {
    Script.HIRAGANA: "ja",
    Script.HANGUL: "ko",
    Script.THAI: "th",
    Script.LAO: "lo",
    Script.KHMER: "km",
    Script.MYANMAR: "my",
}


class Clues(NamedTuple):
    stop_words: np.ndarray  # (posts, LANGUAGES): how many of each language's the prose has.
    scripts: np.ndarray  # (posts, SCRIPTS): how many words of each script.


def find_stop_words(words: Words, fields: int, prose_fields: int) -> tuple[np.ndarray, Clues]:
    """Marks the stop words of English and of each post's likeliest language.

    Each post has `fields` texts in `words`, and the first `prose_fields` tell its language.
    """
    posts, (known, known_bits) = (len(words.starts) - 1) // fields, _known()
    clues = Clues(*(np.zeros((posts, size), np.int32) for size in (len(LANGUAGES), SCRIPTS)))
    marks, bits = np.zeros(len(words.hashes), bool), np.empty(len(words.hashes), np.int64)
    space = table_space(4 * len(known))
    _mark(*words[:3], fields, prose_fields, known, known_bits, space, bits, marks, *clues)
    return marks, clues


def name_languages(clues: Clues) -> np.ndarray:
    """A language code for each post, or "?" and a script's number for one that has no list."""
    scripts = _main_scripts(clues.scripts)
    names = np.empty(len(scripts), "U12")
    for script in np.unique(scripts).tolist():
        posts = scripts == script
        names[posts] = _ONE_LANGUAGE.get(script) or _by_stop_words(
            clues.stop_words[posts], clues.scripts[posts, script], script
        )
    return names


def _main_scripts(counts: np.ndarray) -> np.ndarray:
    weights = counts.astype(np.float32)
    weights[:, Script.DIGIT] = 0
    weights[:, Script.LATIN] = weights[:, Script.LATIN] / 3 + 0.1  # All languages borrow it.
    kana = weights[:, Script.HIRAGANA] + weights[:, Script.KATAKANA]
    japanese = kana > 0.15 * weights[:, Script.CJK]
    weights[:, Script.HIRAGANA] = np.where(japanese, kana + weights[:, Script.CJK], 0)
    return weights.argmax(axis=1)


def _by_stop_words(votes: np.ndarray, lengths: np.ndarray, script: int) -> np.ndarray:
    """Names the languages of the posts in one script."""
    votes = votes * (_scripts_of_languages() == script)
    totals = votes.sum(axis=0)
    if not totals.any():
        return np.array(f"?{script}")
    usual = int(totals.argmax())
    best, usual_votes = votes.argmax(axis=1), votes[:, usual]
    differs = votes.max(axis=1) >= 1.1 * usual_votes + 2
    names = np.array(LANGUAGES, "U12")[np.where(differs, best, usual)]
    if script != Script.CJK:
        shares = usual_votes / np.maximum(lengths, 1)
        names[~differs & (lengths >= 60) & (shares < np.median(shares) / 8)] = f"?{script}"
    return names


@cache
def _listed_words() -> Words:
    return split_words(list(_LISTS.values()))


def _scripts_of_languages() -> np.ndarray:
    return _listed_words().scripts[_listed_words().starts[:-1]]


@cache
def _known() -> tuple[np.ndarray, np.ndarray]:
    """Every stop word's hash, and a bit for each language that has it."""
    words = _listed_words()
    hashes, positions = np.unique(words.hashes, return_inverse=True)
    bits = np.zeros(len(hashes), np.int64)
    np.bitwise_or.at(
        bits, positions, np.repeat(1 << np.arange(len(LANGUAGES)), np.diff(words.starts))
    )
    return hashes, bits


@loop
def _mark(
    starts: np.ndarray,
    hashes: np.ndarray,
    scripts: np.ndarray,
    fields: int,
    prose_fields: int,
    known: np.ndarray,
    known_bits: np.ndarray,
    space: np.ndarray,
    bits: np.ndarray,
    marks: np.ndarray,
    votes: np.ndarray,
    script_counts: np.ndarray,
) -> None:
    """Fills the last four. A word's `bits` are those of the languages that list it."""
    table = space[: clear_table(space, 4 * len(known))]
    for position in range(len(known)):
        table[find_slot(table, known, known[position])] = position
    posts, languages = votes.shape
    for post in range(posts):
        first, end = starts[post * fields], starts[(post + 1) * fields]
        for word in range(first, end):
            position = table[find_slot(table, known, hashes[word])]
            bits[word] = known_bits[position] if position >= 0 else 0
        tally = votes[post]
        for word in range(first, starts[post * fields + prose_fields]):
            script_counts[post, scripts[word]] += 1
            found = bits[word]
            for language in range(languages if found else 0):
                tally[language] += (found >> language) & 1
        likeliest = 0
        for language in range(languages):
            if tally[language] > tally[likeliest]:
                likeliest = language
        for word in range(first, end):
            listed = bits[word] & (1 | 1 << likeliest) != 0
            marks[word] = listed and scripts[word] < Script.CJK.value
