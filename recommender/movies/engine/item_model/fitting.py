"""Fits the blend, so that a softmax over each shortlist best picks the held-out likes.

That is smooth where nDCG is not, so a few dozen numbers can be fitted to a few hundred users.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from recommender.movies.engine.item_model.blend import (
    CONTENT,
    DECAYS,
    ORDER,
    PARTS,
    SIGNALS,
    SOURCES,
    Blend,
)
from recommender.movies.engine.item_model.shortlists import Shortlist
from recsite.ml.quality import ideal_gain

DEPTH = 10
# These are fitted as logs, which keeps them above zero.
POSITIVE = ("parts", "recency", "viewing")
# How far each number is expected to be from its default, if not 1. Fewer hits leave it closer.
SPREADS = {"parts": 1, "recency": 1.2, "viewing": 0.5, "lift": 0.3, "prior": 0.3}
# Whatever the data says, viewings steer, dislikes repel, and content and popularity count.
LEAST_VIEWING, LEAST_AVERSION, LEAST_CONTENT, LEAST_POPULARITY = 0.25, 1.5, 0.02, 0.1
LEAST_SHARPNESS = 0.5
ITERATIONS = 60

_SOURCES = np.array([*PARTS.values(), CONTENT])
_SIZES = [np.size(field) for field in Blend()]


def fit(lists: Shortlist, start: Blend, by_time: bool) -> Blend:
    """Likes that were held out at random say nothing about time, so its numbers keep still."""
    gains = lists.hits / ideal_gain(lists.wanted_count, DEPTH)[:, None]
    # A list counts as one observation, or as more if it has several hits.
    gains = (gains * np.sqrt(lists.hits.sum() * len(gains)) / gains.sum()).astype(np.float32)
    default = as_numbers(Blend())
    spreads = np.repeat([SPREADS.get(name, 1) for name in Blend._fields], _SIZES)

    def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
        scores, gradient = scored(lists, as_blend(default + steps * spreads))
        chances = log_softmax(scores, axis=1)
        errors = np.exp(chances) * gains.sum(axis=1, keepdims=True) - gains
        value = steps @ steps / 2 - (gains * chances).sum(dtype=np.float64)
        return value, np.hstack(gradient(errors)) * spreads + steps

    bounds = (_bounds(by_time) - default[:, None]) / spreads[:, None]
    first = (as_numbers(start) - default) / spreads
    found = minimize(loss, first, jac=True, bounds=bounds, options={"maxiter": ITERATIONS})
    least_size = float(np.quantile(lists.size, 0.05, method="lower"))
    return as_blend(default + found.x * spreads)._replace(least_size=least_size)


def ranked_hits(lists: Shortlist, blend: Blend) -> np.ndarray:
    """(lists, DEPTH): where the hits stand under this blend."""
    return np.take_along_axis(lists.hits, (-scored(lists, blend)[0]).argsort()[:, :DEPTH], 1)


def scored(lists: Shortlist, blend: Blend) -> tuple[np.ndarray, Any]:
    """The kernel's scores, and a function from a loss's slope by each to its slope by the blend."""
    single = np.float32
    ends = np.stack([1 - lists.size, lists.size], 1).astype(single)
    by_kind = np.stack([np.ones(len(SOURCES)), blend.viewing], 1)
    by_source = by_kind[:, :, None] * blend.recency.reshape(len(SOURCES), 1, -1)
    weights = np.r_[blend.parts, 1][:, None, None] * by_source[_SOURCES]

    flat, popularity = lists.evidence.reshape(lists.hits.size, -1), lists.signals[..., 0]
    lift = np.exp(single(blend.lift) * popularity)
    lifted = ((flat @ weights.ravel().astype(single)).reshape(lift.shape) * lift).clip(0)
    sharpness, personal = (ends @ blend.sharpness.astype(single))[:, None], np.log1p(lifted)
    priors = lists.signals @ (ends @ blend.prior.reshape(2, -1).astype(single))[..., None]
    scores = sharpness * personal - single(blend.aversion) * lists.closeness + priors[..., 0]

    def gradient(errors: np.ndarray) -> Blend:
        by_lifted = errors * sharpness * (lifted > 0) / (1 + lifted)
        by_log_weight = ((by_lifted * lift).ravel() @ flat).reshape(weights.shape) * weights
        by_source = np.tensordot(np.eye(len(SOURCES))[:, _SOURCES], by_log_weight, 1)
        return Blend(
            parts=by_log_weight[:-1].sum(axis=(1, 2)),
            recency=by_source.sum(axis=1).ravel(),
            viewing=by_source[:, 1].sum(axis=1),
            aversion=-(errors * lists.closeness).sum(),
            lift=(by_lifted * lifted * popularity).sum(),
            sharpness=(errors * personal).sum(axis=1) @ ends,
            prior=(ends.T @ (errors[:, None] @ lists.signals)[:, 0]).ravel(),
        )

    return np.where(lists.is_filled, scores, single(-1e4)), gradient


def _bounds(by_time: bool) -> np.ndarray:
    """(numbers, 2), as they are fitted."""
    least, most = _filled(-20.0), _filled(20.0)
    least.viewing[:], most.viewing[:] = np.log(LEAST_VIEWING), 0
    least.recency.reshape(len(SOURCES), -1)[CONTENT, -1] = np.log(LEAST_CONTENT)
    least.sharpness[:] = LEAST_SHARPNESS
    least.prior[:: len(SIGNALS)] = LEAST_POPULARITY
    least, most = least._replace(aversion=LEAST_AVERSION, lift=-1), most._replace(lift=0)
    bounds = np.stack([np.hstack(least), np.hstack(most)], 1)
    if not by_time:
        timed = _filled(False)
        timed.parts[:] = _SOURCES[:-1] == ORDER
        timed.recency.reshape(len(SOURCES), -1)[:, np.isfinite(DECAYS)] = True
        timed.prior.reshape(2, -1)[:, SIGNALS.index("newness") :] = True
        bounds[np.hstack(timed)] = as_numbers(Blend())[np.hstack(timed), None]
    return bounds


def _filled(value: float) -> Blend:
    return Blend._make(np.full(np.shape(field), value) for field in Blend())


def as_numbers(blend: Blend) -> np.ndarray:
    return np.hstack(blend._replace(**{name: np.log(getattr(blend, name)) for name in POSITIVE}))


def as_blend(numbers: np.ndarray) -> Blend:
    fields: dict[str, Any] = dict(
        zip(Blend._fields, np.split(numbers, np.cumsum(_SIZES)[:-1]), strict=True)
    )
    fields |= {name: np.exp(fields[name]) for name in POSITIVE}
    fields |= {name: float(fields[name][0]) for name in ("aversion", "lift", "least_size")}
    return Blend(**fields)
