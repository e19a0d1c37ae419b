"""Learning no more than has changed: each metric's model is kept, refitted or trained anew."""

import time
import zlib
from typing import NamedTuple

import numpy as np

from recommender.services.constants import in_words
from recommender.services.engine.boosted.training import LEAST_CELLS, STEPS
from recommender.services.engine.data import UNKNOWN, MetricData
from recommender.services.engine.model import MetricModel
from recommender.services.operations.overrides import fixed_settings
from recommender.services.serving.trained import DataSet, TrainedModel
from recsite.core.domains import Summary
from recsite.core.progress import Progress

# The trees and settings are kept until the data has changed by this share, or at all and a day ago.
RETRAIN_AT_CHANGE = 0.2
RETRAIN_AFTER_SECONDS = 86_400


class Learned(NamedTuple):
    trained: TrainedModel
    provenance: Summary  # by metric, what its trees were trained on


def learn(dataset: DataSet, last: Learned | None, progress: Progress) -> Learned:
    provenance: Summary = {}
    # Trees and settings would go on reflecting somebody who has been erased.
    if last and dataset.lacks_any_of(last.trained.dataset):
        last = None

    def fit(metric: str, data: MetricData) -> MetricModel:
        progress.step(f"Learning {in_words(metric)}", total=STEPS)
        now = _describe(data)
        model = last and last.trained.model(metric)
        if last and model and _still_fits(last.provenance[metric], now):
            provenance[metric] = last.provenance[metric]
            return model if data.equals(last.trained.dataset.data(metric)) else model.refit(data)
        model = MetricModel.fit(data, fixed_settings(), progress.advance)
        provenance[metric] = now | {"errors": model.errors.tolist()}
        return model

    return Learned(TrainedModel.learn(dataset, fit), provenance)


def _describe(data: MetricData) -> Summary:
    details = []
    for places, owners in (
        (data.callers, data.cells.callers),
        (data.services, data.cells.services),
    ):
        known = np.column_stack([places.groups != UNKNOWN, ~np.isnan(places.positions)])
        details += (np.bincount(owners, minlength=len(places)) @ known / len(owners)).tolist()
    return {
        "cells": len(data.cells),
        "checksum": zlib.crc32(data.cells.values.tobytes()),
        # For each detail, such as the caller's country, the share of cells that have it.
        "details": details,
        "time": time.time(),
        "overrides": fixed_settings(),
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
