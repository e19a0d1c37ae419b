"""Learning no more than has changed: each metric's model is kept, refitted or trained anew."""

import time
import zlib
from typing import NamedTuple

import numpy as np
from django.conf import settings

from recommender.services.engine.data import UNKNOWN, Data
from recommender.services.engine.model import Model
from recommender.services.engine.training import LEAST_CELLS, STEPS
from recommender.services.kinds import in_words
from recommender.services.knowledge import Facts, Knowledge
from recsite.core.domains import Summary
from recsite.core.progress import Progress

# The trees and settings are kept until the data has changed by this share, or at all and a day ago.
RETRAIN_AT_CHANGE = 0.2
RETRAIN_AFTER_SECONDS = 86_400


class Learned(NamedTuple):
    knowledge: Knowledge
    trained: Summary  # by metric, what its trees were trained on


def learn(facts: Facts, last: Learned | None, progress: Progress) -> Learned:
    trained: Summary = {}

    def fit(metric: str, data: Data) -> Model:
        progress.step(f"Learning {in_words(metric)}", total=STEPS)
        now = _describe(data)
        model = last and last.knowledge.model(metric)
        if last and model and _still_fits(last.trained[metric], now):
            trained[metric] = last.trained[metric]
            return model if data.equals(last.knowledge.facts.data(metric)) else model.refit(data)
        model = Model.fit(data, settings.REGIONKNN, progress.advance)
        trained[metric] = now | {"errors": model.errors.tolist()}
        return model

    return Learned(Knowledge.learn(facts, fit), trained)


def _describe(data: Data) -> Summary:
    details = []
    for places, owners in (
        (data.callers, data.cells.callers),
        (data.services, data.cells.services),
    ):
        known = np.column_stack([places.groups != UNKNOWN, ~np.isnan(places.coordinates)])
        details += (np.bincount(owners, minlength=len(places)) @ known / len(owners)).tolist()
    return {
        "cells": len(data.cells),
        "checksum": zlib.crc32(data.cells.values.tobytes()),
        # For each detail, such as the caller's country, the share of cells that have it.
        "details": details,
        "time": time.time(),
        "overrides": settings.REGIONKNN,
    }


def _still_fits(then: Summary, now: Summary) -> bool:
    return bool(
        now.keys() <= then.keys()
        and now["cells"] >= LEAST_CELLS
        and abs(now["cells"] - then["cells"]) < RETRAIN_AT_CHANGE * then["cells"]
        and np.allclose(now["details"], then["details"], 0, RETRAIN_AT_CHANGE)
        and (
            now["checksum"] == then["checksum"]
            or now["time"] - then["time"] < RETRAIN_AFTER_SECONDS
        )
        and now["overrides"] == then["overrides"]
    )
