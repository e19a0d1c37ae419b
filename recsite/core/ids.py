"""Ids are opaque text, with a few limits so that they can be stored and stand in a path."""

import re

from django.core.exceptions import ValidationError

from recsite.core import limits
from recsite.core.errors import UserError

UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def id_fault(text: str, *, in_path: bool = True) -> str | None:
    """Why this text cannot be an id, if it cannot."""
    if not text:
        return "is empty"
    if len(text) > limits.ID_LENGTH:
        return f"is longer than {limits.ID_LENGTH} characters"
    if UNSTORABLE.search(text):
        return "holds a NUL or a broken character"
    if in_path and ("/" in text or text in (".", "..")):
        return "may not hold '/', or be '.' or '..'"
    return None


def validate_id(text: str) -> None:
    """For a model or form field."""
    if fault := id_fault(text):
        raise ValidationError(f"The id {fault}.")


def check_id(noun: str, text: str, *, in_path: bool = True) -> str:
    if fault := id_fault(text, in_path=in_path):
        raise UserError(f"The {noun} id {fault}.")
    return text
