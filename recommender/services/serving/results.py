"""What `Predictor` returns."""

from datetime import datetime
from typing import NamedTuple


class Prediction(NamedTuple):
    prediction: float
    low: float
    high: float
    basis: str


class Recommendation(NamedTuple):
    rank: int
    service: str
    prediction: float
    low: float
    high: float
    basis: str
    availability: float | None
    samples: int
    last_measured: datetime | None
