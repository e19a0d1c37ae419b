"""Trains the model. docs/methods/movie-recommendations.md explains the choices.

The weights are learned from most of the events, and the blend is fitted to the rest. Beside that,
the weights that will serve are learned from all.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from recommender.movies.engine.history import Histories
from recommender.movies.engine.item_model.activity import Activity, undated_moments
from recommender.movies.engine.item_model.blend import Blend
from recommender.movies.engine.item_model.features import ItemFeatures
from recommender.movies.engine.item_model.fitting import DEPTH, fit, ranked_hits
from recommender.movies.engine.item_model.model import Model, Validation
from recommender.movies.engine.item_model.parts import Parts
from recommender.movies.engine.item_model.shortlists import Shortlist, shortlists
from recommender.movies.engine.item_model.splits import Split, random_splits, time_split
from recsite.ml.quality import ndcg

# The blend is fitted on a sample of users with at most this many events.
MOST_TUNING_EVENTS = 5_000_000
# With fewer held-out likes than the least, any fit is noise. Random splits are added until enough.
LEAST_HELD_OUT, ENOUGH_HELD_OUT, MOST_SPLITS = 150, 10_000, 4
# The share of the questions in each round. A round's shortlists come from the last round's blend,
# so that the fit sees the movies which its own choices would bring up.
ROUNDS = (0.3, 1.0)


def train(histories: Histories, features: ItemFeatures) -> Model:
    """Movies must be numbered by falling popularity."""
    movie_count, undated = len(features.scales), undated_moments(histories)
    # BLAS's threads spin while they wait, which burns a busy machine's time for little gain.
    with threadpool_limits(1), ThreadPoolExecutor(1) as beside:
        tuning = beside.submit(_tune, _sample(histories), features, undated)
        parts = Parts.learn(histories, movie_count, undated)
        blend, validation = tuning.result()
        together, order, blend = parts.tables(blend)
    activity = Activity.of(histories.events, movie_count, undated)
    trained = activity.likes, activity.events
    return Model(together, order, blend, parts.fans_activity, *trained, activity, validation)


def _sample(histories: Histories) -> Histories:
    sizes, stride = np.diff(histories.starts), histories.starts[-1] // MOST_TUNING_EVENTS + 1
    # Users are in order of size, so the middle one of each stride stands for it best.
    return histories.where((np.arange(len(sizes)) % stride == stride // 2).repeat(sizes))


def _tune(
    histories: Histories, features: ItemFeatures, undated: np.ndarray
) -> tuple[Blend, Validation | None]:
    movie_count, blend = len(features.scales), Blend()
    splits = [time_split(histories, movie_count, undated)]
    by_time = splits[0].wanted_count >= LEAST_HELD_OUT
    if not by_time:
        splits = []
        for split in random_splits(histories, movie_count, undated):
            splits.append(split)
            held_out = sum(split.wanted_count for split in splits)
            if held_out >= ENOUGH_HELD_OUT or len(splits) == MOST_SPLITS:
                break
        if held_out < LEAST_HELD_OUT:
            return blend, None

    learned = [(split, Parts.learn(split.known, movie_count, undated)) for split in splits]
    gain = 0.0
    for share in ROUNDS:
        found = [each for pair in learned for each in shortlists(*pair, blend, features, share)]
        if found:
            lists = Shortlist(*map(np.array, zip(*found, strict=True)))
            blend = fit(lists, blend, by_time)
            gain = ndcg(ranked_hits(lists, blend), lists.wanted_count).sum()
    charts = _chart_gain(splits, Activity.trend), _chart_gain(splits, lambda now: now.likes)
    count = sum(len(moment.questions) for split in splits for moment in split.moments)
    return blend, Validation(by_time, *(float(each / count) for each in (gain, *charts)))


def _chart_gain(splits: list[Split], values: Callable[[Activity], np.ndarray]) -> float:
    """The sum of each question's nDCG, if it is answered with the movies of the highest values."""
    gain = 0.0
    for activity, questions in (moment for split in splits for moment in split.moments):
        chart = np.argsort(-values(activity), kind="stable")
        places, hits = chart.argsort(), np.zeros((len(questions), DEPTH), np.bool_)
        for row, (history, wanted) in zip(hits, questions, strict=True):
            # The user's own movies are left out, so the rest move up.
            ranks = places[wanted] - np.sort(places[history.movies]).searchsorted(places[wanted])
            row[ranks[ranks < DEPTH]] = True
        gain += ndcg(hits, np.array([len(each.wanted) for each in questions], int)).sum()
    return gain
