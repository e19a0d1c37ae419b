"""RECSITE_REGIONKNN, which fixes settings that validation would otherwise choose."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

EXAMPLE = "k=10,lambda=0.8,mu=0.3,prefix=16,formula=reconstructed"
FORMULAS = {"reconstructed": False, "repaired": True}

# By public name: the engine's name, the parser, and the check.
OPTIONS: dict[str, tuple[str, Callable[[str], Any], Callable[[Any], bool]]] = {
    "k": ("k", int, lambda k: 1 <= k <= 10_000),
    "lambda": ("lam", float, lambda lam: 0 <= lam <= 1),
    "mu": ("mu", float, lambda mu: 0 <= mu <= 1),
    "prefix": ("prefix", int, lambda bits: bits in (8, 16, 24)),
    "formula": ("repaired", FORMULAS.get, lambda repaired: repaired is not None),
}


def fixed_settings() -> dict[str, Any]:
    return parse_overrides(settings.REGIONKNN)


def parse_overrides(text: str) -> dict[str, Any]:
    fixed = {}
    for part in filter(None, text.replace(" ", "").lower().split(",")):
        name, _, given = part.partition("=")
        try:
            field, parse, is_valid = OPTIONS[name]
            fixed[field] = parse(given)
            if not is_valid(fixed[field]):
                raise ValueError(given)
        except KeyError, ValueError:
            raise ImproperlyConfigured(
                f"RECSITE_REGIONKNN cannot take {part!r}. It takes any of {EXAMPLE}, with lambda"
                " and mu from 0 to 1, and a prefix of 8, 16 or 24."
            ) from None
    return fixed
