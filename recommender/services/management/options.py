"""Options that several commands take."""

import argparse
from collections.abc import Callable
from typing import Any

from django.core.management.base import CommandParser

from recommender.services.constants import BOOSTED, METHODS, METRICS, RESPONSE_TIME


def add_metric_and_method(parser: CommandParser) -> None:
    for name, choices, default in (
        ("metric", METRICS, RESPONSE_TIME),
        ("method", METHODS, BOOSTED),
    ):
        parser.add_argument(
            f"--{name}", choices=choices, default=default, help=f"default: {default}"
        )


def checked(parse: Callable[[str], Any], meaning: str) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            return parse(text)
        except ValueError:
            raise argparse.ArgumentTypeError(f"{text!r} is not {meaning}") from None

    return convert


def number(least: float, most: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not least <= float(text) <= most:
            raise ValueError(text)
        return float(text)

    return checked(parse, f"a number from {least:g} to {most:g}")
