"""Cuts text in any script into hashed words, without a dictionary."""

import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from blogrec.engine.loops import loop, mix


class Script(IntEnum):
    NONE = 0  # Spaces and punctuation.
    DIGIT = 1
    LATIN = 2
    CYRILLIC = 3
    GREEK = 4
    ARABIC = 5
    HEBREW = 6
    DEVANAGARI = 7
    OTHER = 8
    SILENT = 9  # Accents and invisible marks, which neither count nor end a word.
    # From here on a character stands for a word. These scripts have no spaces between words
    # or, as in Korean, join particles to them.
    CJK = 10
    HIRAGANA = 11
    KATAKANA = 12
    HANGUL = 13
    THAI = 14
    LAO = 15
    KHMER = 16
    MYANMAR = 17


class Words(NamedTuple):
    """The words of many texts, end to end. Text i has words `starts[i]:starts[i + 1]`."""

    starts: np.ndarray
    hashes: np.ndarray
    scripts: np.ndarray
    spans: np.ndarray  # (words, 2): where each word stands in its text.


def split_words(texts: Sequence[str]) -> Words:
    joined = "".join(texts).encode("utf-32-le", "replace")
    bounds = np.cumsum([0, *map(len, texts)])
    points, starts = np.frombuffer(joined, np.uint32), np.zeros(len(bounds), np.int64)
    hashes, scripts = np.empty(len(points), np.uint32), np.empty(len(points), np.uint8)
    spans = np.empty((len(points), 2), np.int32)
    count = _split(points, bounds, *_alphabet(), starts, hashes, scripts, spans)
    return Words(starts, hashes[:count], scripts[:count], spans[:count])


@cache
def _alphabet() -> tuple[np.ndarray, np.ndarray]:
    """For each code point, the plain lower-case letter that it counts as, and its script."""
    letters = np.arange(0x110000, dtype=np.uint32)
    scripts = np.zeros(0x110000, np.uint8)
    for first, last in ((0x3400, 0xA000), (0x20000, 0x323B0)):
        scripts[first:last] = Script.CJK
    scripts[0xAC00:0xD7A4] = Script.HANGUL
    for first, last in ((0, 0x3400), (0xA000, 0xAC00), (0xF900, 0x10000)):
        for point in range(first, last):
            letters[point], scripts[point] = _classify(chr(point))
    return letters, scripts


def _classify(character: str) -> tuple[int, Script]:
    category = unicodedata.category(character)
    if character in "\u00ad\u200c\u200d":
        return 0, Script.SILENT
    if category[0] not in "LM" and category != "Nd":
        return ord(character), Script.NONE
    plain = unicodedata.normalize("NFKC", character).casefold()[0]
    name = unicodedata.name(plain, "").replace("-", " ").partition(" ")[0]
    script = Script.DIGIT if category == "Nd" else Script.__members__.get(name, Script.OTHER)
    if category[0] == "M" and name in ("COMBINING", "VARIATION", "ARABIC", "HEBREW"):
        return 0, Script.SILENT
    if script in (Script.LATIN, Script.GREEK):
        plain = unicodedata.normalize("NFD", plain)[0]
    return ord(plain), script


@loop
def _split(
    points: np.ndarray,
    bounds: np.ndarray,
    letters: np.ndarray,
    script_of: np.ndarray,
    starts: np.ndarray,
    hashes: np.ndarray,
    scripts: np.ndarray,
    spans: np.ndarray,
) -> int:
    """Fills the last four, which are those of `Words`. Returns the number of words."""
    count = 0
    for text in range(len(bounds) - 1):
        at, end = bounds[text], bounds[text + 1]
        while at < end:
            first, script = at, script_of[points[at]]
            at += 1
            if script == Script.NONE.value or script == Script.SILENT.value:
                continue
            word = mix(np.int64(0), np.int64(letters[points[first]]))
            while at < end and script < Script.CJK.value:
                kind = script_of[points[at]]
                # A version number, such as 1.34, is one word.
                in_number = (
                    points[at] == 46
                    and at + 1 < end
                    and script_of[points[at - 1]] == Script.DIGIT.value
                    and script_of[points[at + 1]] == Script.DIGIT.value
                )
                if kind >= Script.CJK.value or (kind == Script.NONE.value and not in_number):
                    break
                if kind != Script.SILENT.value:
                    word = mix(word, np.int64(letters[points[at]]))
                at += 1
            hashes[count], scripts[count] = word, script
            spans[count, 0], spans[count, 1] = first - bounds[text], at - bounds[text]
            count += 1
        starts[text + 1] = count
    return count
