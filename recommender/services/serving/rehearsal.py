"""A made-up site that uses every method, so that an empty one can compile their kernels."""

import numpy as np

from recommender.services.engine.boosted.evidence import Evidence
from recommender.services.engine.boosted.factors import CALLER_LEVELS, Factors
from recommender.services.engine.boosted.method import Boosted, BoostedTrees
from recommender.services.engine.boosted.trees import TreeEnsemble
from recommender.services.engine.data import MetricData
from recommender.services.engine.geography.method import Geography
from recommender.services.engine.history import Calls
from recommender.services.engine.model import MetricModel
from recommender.services.engine.nearby import Medians, Nearby
from recommender.services.engine.regionknn.method import RegionKNN, Settings
from recommender.services.engine.simple import SimpleMethods
from recommender.services.serving.countries import Countries
from recommender.services.serving.entity_index import CallerRecord, ServiceRecord
from recommender.services.serving.locations import Location
from recommender.services.serving.trained import DataSet, TrainedModel

# Enough for a ranking to take the path for large catalogues.
_SERVICES = 30


def made_up_model() -> TrainedModel:
    """Nothing is trained, so no training library loads."""
    keys, place = np.arange(_SERVICES, dtype=np.int32), Location(latitude=0, longitude=0)
    values = np.column_stack([keys + 1.0, np.full(_SERVICES, np.nan)])
    calls = Calls(keys.clip(max=1), keys, np.zeros(_SERVICES), np.ones(_SERVICES, bool), values)
    dataset = DataSet.gather(
        [CallerRecord(key, str(key), place) for key in range(2)],
        [ServiceRecord(key, str(key), place) for key in range(_SERVICES)],
        calls,
        countries=Countries(np.empty(0, np.uint8), np.empty((0, 3))),
    )
    return TrainedModel.learn(dataset, lambda _, data: _untrained(data))


def _untrained(data: MetricData) -> MetricModel:
    nothing, margins = np.empty(0), np.array([-1.0, 1.0])
    geography = Geography.build(data, like=Geography.before_any_call())
    simple = SimpleMethods(
        1, Nearby.build(data), Medians(True, margins, nothing), geography, nothing
    )

    vectors, variances = np.ones((_SERVICES, 2), np.float32), np.ones((len(CALLER_LEVELS) + 1, 2))
    factors = Factors(vectors, vectors[:, 0], np.empty(0, np.int32), vectors[:1], variances)
    evidence = Evidence.build(data, factors, vectors[:2])
    leaf = TreeEnsemble(0, 0, np.zeros((1, 1), np.uint8), np.zeros((1, 2), np.float32))
    boosted = Boosted(evidence, BoostedTrees(leaf, leaf, leaf, margins, nothing), None, 1)
    return MetricModel(1, np.ones(3), simple, RegionKNN.build(data, Settings()), boosted)
