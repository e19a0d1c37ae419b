"""Messages that name an option, in the words of the place where they are shown.

A message is written once, with the option in backticks as a command spells it: "Give `--unit ms`".
A job stores it so, and may then be read over HTTP and in the console.
"""

import re
import shlex
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

OPTION = re.compile(r"`--([a-z-]+)(?: ([^`]+))?`")
MOST_LISTED = 12
LONGEST_QUOTE = 60


class Option(NamedTuple):
    """`name` is spelled as in Python and over HTTP. `value` is empty if the message gives none."""

    name: str
    value: str


def option(name: str, value: str) -> str:
    """An option with a value from a user's file, quoted so that it can be pasted into a shell."""
    return f"`--{name.replace('_', '-')} {shlex.quote(value.replace('`', ''))}`"


def reworded(message: str, spell: Callable[[Option], str]) -> str:
    def replace(match: re.Match[str]) -> str:
        value = match[2] or ""
        if len(value) > 1 and value[0] == value[-1] == "'":
            value = value[1:-1].replace("'\"'\"'", "'")
        return spell(Option(match[1].replace("-", "_"), value))

    return OPTION.sub(replace, message)


def for_command(message: str) -> str:
    return OPTION.sub(lambda match: match[0].strip("`"), message)


def for_http(message: str) -> str:
    return reworded(
        message, lambda it: f"{it.name}={it.value}" if it.value else f"the parameter {it.name}"
    )


def everywhere(value: Any, reword: Callable[[str], str]) -> Any:
    """Reword each message in a report."""
    if isinstance(value, dict):
        return {name: everywhere(each, reword) for name, each in value.items()}
    if isinstance(value, list):
        return [everywhere(each, reword) for each in value]
    return reword(value) if isinstance(value, str) else value


def listed(texts: Iterable[str], most: int = MOST_LISTED) -> str:
    """The first few of a file's headers or values, quoted."""
    every = [repr(text[:LONGEST_QUOTE]) for text in texts]
    return ", ".join(every[:most]) + (f" and {len(every) - most:,} more" if every[most:] else "")
