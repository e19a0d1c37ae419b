"""How much of a ranked list is asked for."""

from typing import Any

import numpy as np

from recommender.movies.limits import RANKED_DEPTH


def checked_limit(limit: Any) -> int:
    return _checked("limit", limit, 1, RANKED_DEPTH)


def depth_of(limit: Any, offset: Any) -> int:
    """How many to rank. A page is a slice of the whole list, so pages agree with each other."""
    count = checked_limit(limit)
    return count + _checked("offset", offset, 0, RANKED_DEPTH - count) if offset else count


def _checked(name: str, number: Any, least: int, most: int) -> int:
    is_whole = type(number) is int or isinstance(number, np.integer)
    if not is_whole or not least <= number <= most:
        raise ValueError(
            f"The {name} must be a whole number from {least} to {most}, not {number!r}."
        )
    return int(number)
