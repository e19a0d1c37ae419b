"""Small generated sites, without a database."""

import numpy as np

from recommender.services.engine.history import Calls
from recommender.services.engine.model import MetricModel
from recommender.services.serving.entity_index import CallerRecord, ServiceRecord
from recommender.services.serving.locations import Location
from recommender.services.serving.predictor import Predictor
from recommender.services.serving.trained import DataSet, TrainedModel

DAY = 86_400


def calls(rows):
    """From (caller, service, seconds[, time]). NaN seconds are a failed call."""
    table = np.array([(*row, 0)[:4] for row in rows], float).reshape(-1, 4)
    values = np.column_stack([table[:, 2], np.full(len(table), np.nan)])
    return Calls(*table[:, :2].T.astype(np.int32), table[:, 3], ~np.isnan(table[:, 2]), values)


def dataset(matrix, networks=None):
    """A row for each caller and a column for each service, with NaN where nothing was measured."""
    matrix = np.array(matrix, float)
    networks = range(len(matrix)) if networks is None else networks
    callers = [
        CallerRecord(row, f"u{row}", Location(f"10.{network}.0.{row % 250}"))
        for row, network in enumerate(networks)
    ]
    services = [ServiceRecord(column, f"s{column}") for column in range(matrix.shape[1])]
    cells = [(row, column, matrix[row, column]) for row, column in np.argwhere(matrix > 0)]
    return DataSet.gather(callers, services, calls(cells))


def data(matrix, networks=None):
    return dataset(matrix, networks).data("response_time")


def predictor(known):
    return Predictor(TrainedModel.learn(known, lambda _, some: MetricModel.fit(some, {})))


def geography(callers, services, networks, seed=0):
    """Every true value, and each caller's network. Time grows with distance."""
    random = np.random.default_rng(seed)
    homes, hosts = random.random(networks), random.random(services)
    network = np.arange(callers) % networks
    typical = random.lognormal(-2.5, 0.4, services) + np.abs(homes[network, None] - hosts)
    return typical * random.lognormal(0, 0.15, typical.shape), network


def thinned(matrix, density, seed=0):
    return np.where(np.random.default_rng(seed).random(matrix.shape) < density, matrix, np.nan)
