"""The best movies for each held-out question, with every signal that the blend weighs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from recommender.movies.engine.history import LIKE, SEEN
from recommender.movies.engine.item_model.blend import (
    DECAYS,
    LONGEST_HISTORY,
    LONGEST_ORDER,
    ORDER,
    PARTS,
    Blend,
    decay_curves,
)
from recommender.movies.engine.item_model.evidence import era_of, similarities, span
from recommender.movies.engine.item_model.features import ItemFeatures
from recommender.movies.engine.item_model.parts import Parts
from recommender.movies.engine.item_model.priors import Priors, movie_signals
from recommender.movies.engine.item_model.ranker import Ranker
from recommender.movies.engine.item_model.splits import Split
from recommender.movies.engine.item_model.weights import ItemWeights
from recommender.movies.engine.user_knn.overlay import NO_MOVIES
from recsite.ml.kernels import kernel

LENGTH = 100
# Likes and then viewings, each under every decay.
CURVES = 2 * len(DECAYS)
_REACH = np.array([LONGEST_ORDER if each == ORDER else LONGEST_HISTORY for each in PARTS.values()])


class Shortlist(NamedTuple):
    """One list. Several are stacked along a first axis."""

    evidence: np.ndarray  # (places, parts and then content, curves)
    closeness: np.ndarray  # by place
    signals: np.ndarray  # (places, signals)
    hits: np.ndarray  # by place
    is_filled: np.ndarray  # by place: false after the end of a short list
    size: np.ndarray  # the user's
    wanted_count: np.ndarray


def shortlists(
    split: Split, parts: Parts, blend: Blend, features: ItemFeatures, share: float
) -> Iterator[Shortlist]:
    """For that share of the questions, the lists that hold a wanted movie."""
    ranker = Ranker(*parts.tables(blend), features)
    stacked = ItemWeights.from_matrix(sparse.vstack(parts.matrices, "csr"))
    work, allowed = ranker.work, np.ones(len(features.scales), np.bool_)
    for activity, questions in split.moments:
        signals = movie_signals(activity, activity.norms(), parts.fans_activity, features.years)
        priors = Priors.of(blend, signals)
        for history, wanted in questions[: round(share * len(questions))]:
            query = ranker.query(history)
            count = ranker.rank(query, priors, history.movies, NO_MOVIES, allowed, LENGTH, False)
            listed, is_filled = work.movies[:LENGTH], np.arange(LENGTH) < count
            hits = (listed[:, None] == wanted).any(axis=1) & is_filled
            if not hits.any():
                continue
            decays, kinds = decay_curves(history.times[-LONGEST_HISTORY:]), query.kinds[:, None]
            curves = np.hstack([decays * (kinds == LIKE), decays * (kinds == SEEN)])
            evidence = np.zeros((LENGTH, len(PARTS) + 1, CURVES), np.float32)
            _gather(
                *(stacked, features, query.movies.copy(), query.kinds.copy()),
                *(curves.astype(np.float32), listed[:count]),
                *(work.places, work.profile, work.shares[0], evidence),
            )
            closeness, size = work.listed_closeness[:LENGTH].copy(), np.array(query.size)
            yield Shortlist(
                evidence, closeness, signals.T[listed], hits, is_filled, size, np.array(len(wanted))
            )


@kernel
def _gather(
    stacked: ItemWeights,
    features: ItemFeatures,
    movies: np.ndarray,
    kinds: np.ndarray,
    curves: np.ndarray,
    listed: np.ndarray,
    places: np.ndarray,
    profile: np.ndarray,
    shares: np.ndarray,
    evidence: np.ndarray,
) -> None:
    """`stacked` has each part's rows in turn. `places` and `profile` are zero before and after."""
    era, content = era_of(features, movies, kinds), len(_REACH)
    for place in range(len(listed)):
        places[listed[place]] = place + 1
    for event in range(len(movies)):
        for part in range(content + 1):
            if part == content:
                similarities(features, movies[event], listed, era, profile, shares)
            else:
                if len(movies) - event > _REACH[part]:
                    continue
                for place in range(len(listed)):
                    shares[place] = 0
                for entry in span(stacked.starts, part * len(features.scales) + movies[event]):
                    # Movies that are not listed land in a spare place at the end.
                    shares[places[np.uint32(stacked.movies[entry])] - 1] = stacked.weights[entry]
            for place in range(len(listed)):
                for curve in range(CURVES):
                    evidence[place, part, curve] += shares[place] * curves[event, curve]
    for movie in listed:
        places[movie] = 0
