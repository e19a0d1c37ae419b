"""An import's options and messages in the words of the console's form."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from django import forms
from django.forms.utils import pretty_name

from recsite.core.importing.reports import in_words
from recsite.core.importing.wording import OPTION, Option, reworded

IGNORE = "Ignore"
# Marks a phrase whose value is picked from a menu. No stored message holds this character.
_FROM_MENU = "\0"

Fields = Mapping[str, forms.Field]


def for_console(message: str, fields: Fields) -> str:
    """Turns "Give `--unit ms`" into "Choose “Milliseconds” under “Unit”"."""
    text = reworded(message, lambda option: _spelled(option, fields))
    text = re.sub(
        f"([Gg])ive {_FROM_MENU}", lambda it: "Choose " if it[1] == "G" else "choose ", text
    )
    # Of two choices in one menu, the second names it for both.
    text = re.sub(f"( under “[^”]+”)( or {_FROM_MENU}“[^”]+”\\1)", r"\2", text)
    return text.replace(_FROM_MENU, "")


def options_named(message: str) -> set[str]:
    return {match[1].replace("-", "_") for match in OPTION.finditer(message)}


def options_used(arguments: Mapping[str, Any], fields: Fields) -> Iterator[tuple[str, str]]:
    """A label and a value for each."""
    for name, field in fields.items():
        if name in arguments:
            value = in_words(arguments[name])
            yield _label(name, fields), _choices(field).get(value, value)
    for pair in arguments.get("column", ()):
        meaning, _, header = pair.partition("=")
        yield f"The column “{header}”", f"read as {field_label(meaning).lower()}"
    for header in arguments.get("ignore_column", ()):
        yield f"The column “{header}”", "ignored"


def field_label(field: str) -> str:
    """How a column's menu names a field."""
    return {"ok": "Outcome", "imdb_id": "IMDb id"}.get(field) or (
        field.upper() if field in ("url", "ip", "asn", "html") else pretty_name(field)
    )


def _spelled(option: Option, fields: Fields) -> str:
    name, value = option
    if name == "column" and value:
        meaning, _, header = value.partition("=")
        column = "one of the columns" if header == "HEADER" else f"the column “{header}”"
        return f"{_FROM_MENU}“{field_label(meaning)}” for {column}"
    if name == "ignore_column":
        return f"{_FROM_MENU}“{IGNORE}” for the column “{value}”"
    label = _label(name, fields)
    if isinstance(fields.get(name), forms.BooleanField):
        return f"“{label}” switched on"
    if choice := value and _choices(fields.get(name)).get(value):
        return f"{_FROM_MENU}“{choice}” under “{label}”"
    return f"“{value}” in the field “{label}”" if value else f"the field “{label}”"


def _label(name: str, fields: Fields) -> str:
    return str((name in fields and fields[name].label) or pretty_name(name))


def _choices(field: forms.Field | None) -> dict[str, str]:
    """Empty unless the field is a menu."""
    return dict(getattr(field, "choices", ()))
