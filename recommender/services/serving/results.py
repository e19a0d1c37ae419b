"""What `Predictor` returns."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple


class Prediction(NamedTuple):
    prediction: float
    low: float
    high: float
    basis: str


@dataclass
class Recommendation:
    """Not a named tuple, since orjson writes a dataclass as it is."""

    rank: int
    service: str
    prediction: float
    low: float
    high: float
    basis: str
    availability: float | None
    samples: int
    last_measured: datetime | None
