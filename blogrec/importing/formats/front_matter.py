"""The settings at the top of a Markdown post, as the static site generators write them."""

import json
import re
import tomllib
from datetime import UTC, datetime
from itertools import product
from typing import Any

import yaml

from blogrec.importing.formats.dates import read_date, with_zone
from blogrec.importing.formats.plain import split_tags
from blogrec.importing.formats.records import Entry, dig_text

Settings = dict[str, Any]

# This loader leaves every value as text, so a tag such as `no` or `1.10` stays as it is written.
_YAML = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_FENCE = re.compile(r"\s*(---|\+\+\+)(yaml|toml|json)?[ \t]*\n")
_CLOSING = {
    "---": re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE),
    "+++": re.compile(r"^\+\+\+[ \t]*$", re.MULTILINE),
}
_JSON = re.compile(r'\s*(?=\{\s*")')
_PELICAN = re.compile(r"(?:[\w-]+:.*\n(?: {4}.*\n)*)+")
_PELICAN_LINE = re.compile(r"^([\w-]+):(.*)", re.MULTILINE)

# Of Hugo, Astro and the others, with the date of publication before that of writing.
_DATES = ("publishdate", "pubdate", "pubdatetime", "published", "date")
_TAGS = ("tags", "tag", "categories", "category", "series")
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_NOTHING = ("", "~", "null")
# The settings with which a generator does not publish a post, or leaves it out of its lists.
_WITHHELD = {
    setting: reason
    for reason, names, words in [
        ("draft", ["draft"], _YES),
        ("draft", ["published"], _NO),
        ("draft", ["status"], ["draft"]),
        ("unlisted", ["status"], ["hidden", "unlisted", "private", "skip"]),
        ("unlisted", ["hidden", "unlisted", "private", "headless"], _YES),
        ("unlisted", ["eleventyexcludefromcollections"], _YES),
        ("unlisted", ["permalink"], ["false"]),
        ("unlisted", ["build.list", "build.render"], ["never", *_NO]),
    ]
    for setting in product(names, words)
}


class FrontMatterError(ValueError):
    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line


def split(text: str) -> tuple[Settings, str]:
    """A file's settings, with their names in lower case, and the Markdown after them."""
    try:
        settings, body = _split(text)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        reason = f"its front matter is not YAML: {' '.join(str(problem).split())}"
        raise FrontMatterError(reason, mark.line + 1 if mark else 1) from None
    except tomllib.TOMLDecodeError as error:
        raise FrontMatterError(f"its front matter is not TOML: {error}") from None
    except json.JSONDecodeError as error:
        raise FrontMatterError(f"its front matter is not JSON: {error.msg}", error.lineno) from None
    except RecursionError:
        raise FrontMatterError("its front matter is nested too deeply") from None
    if not isinstance(settings, dict):
        raise FrontMatterError("its front matter is not a list of names and values")
    return _lowered(settings), body


def _split(text: str) -> tuple[Any, str]:
    if opening := _FENCE.match(text):
        if not (closing := _CLOSING[opening[1]].search(text, opening.end())):
            raise FrontMatterError(f"its front matter has no closing {opening[1]}")
        # With the lines above it left blank, a parser's line numbers are the file's.
        head = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
        is_toml = opening[1] == "+++" or opening[2] == "toml"
        settings = tomllib.loads(head) if is_toml else yaml.load(head, _YAML)
        return settings or {}, text[closing.end() :]
    if start := _JSON.match(text):
        settings, end = json.JSONDecoder().raw_decode(text, start.end())
        return settings, text[end:]
    if lines := _PELICAN.match(text):
        settings = {name.lower(): value for name, value in _PELICAN_LINE.findall(lines[0])}
        if "title" in settings:
            return settings, text[lines.end() :]
    return {}, text


def read_entry(path: str, settings: Settings, spaces_part_tags: bool = False) -> Entry:
    """All of a post but its text. If its date cannot be read, that is its `problem`."""
    words = _words(settings)
    dates = [words[name] for name in _DATES if words.get(name, "") not in _NOTHING + _YES + _NO]
    date = next(filter(None, (read_date(text.upper()) for text in dates)), None)
    taxonomies = settings.get("taxonomies")  # Zola's.
    labelled = settings | taxonomies if isinstance(taxonomies, dict) else settings
    labels = [labelled[name] for name in _TAGS if name in labelled]
    if spaces_part_tags:
        labels = [each.replace(" ", ",") if isinstance(each, str) else each for each in labels]
    return Entry(
        path,
        dig_text(settings, "title"),
        date=date,
        tags=[tag for each in labels for tag in split_tags(each) if tag.strip() not in _NOTHING],
        locale=words.get("lang") or words.get("language", ""),
        withheld=_reason_to_withhold(words),
        problem=f"write the date {dates[0][:40]!r} as YYYY-MM-DD" if dates and not date else "",
    )


def _reason_to_withhold(words: dict[str, str]) -> str:
    for name, word in words.items():
        if reason := _WITHHELD.get((name, word)):
            return reason
    expiry = read_date((words.get("expirydate") or words.get("unpublishdate", "")).upper())
    return "expired" if expiry and with_zone(expiry) < datetime.now(UTC) else ""


def cascaded(settings: Settings) -> Settings:
    """What a Hugo section passes to every page under it."""
    rules = settings.get("cascade")
    for_all = [
        _lowered(rule)
        for rule in (rules if isinstance(rules, list) else [rules])
        if isinstance(rule, dict) and not {"target", "_target"} & rule.keys()
    ]
    return {name: value for rule in for_all for name, value in rule.items()}


def _lowered(settings: Settings) -> Settings:
    return {name.lower(): value for name, value in settings.items()}


def _words(settings: Settings) -> dict[str, str]:
    """The single values as lower-case text. TOML and JSON give dates and flags as objects."""
    build = settings.get("build") or settings.get("_build")  # Hugo's.
    inner = {f"build.{name}": build[name] for name in build} if isinstance(build, dict) else {}
    return {
        name: str(value).strip().lower()
        for name, value in (settings | inner).items()
        if not isinstance(value, list | dict | None)
    }
