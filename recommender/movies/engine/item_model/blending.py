"""Fits how much each part counts, and the tilt, to hidden likes."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

SHRINKAGE = 0.001
# A score under this share of the user's best is as good as none.
LEAST_SCORE = 0.05


class Shortlists(NamedTuple):
    """The movies that each judged user might be shown."""

    parts: np.ndarray  # (users, places, parts): each part's score
    movies: np.ndarray  # (users, places, movie features)
    users: np.ndarray  # (users, user features)
    gains: np.ndarray  # (users, places): what a hit there is worth, or zero for a miss


def fit(lists: Shortlists) -> tuple[np.ndarray, np.ndarray]:
    """The blend and the tilt under which a softmax over each shortlist best picks the hits.

    This is smooth where nDCG is not, so a dozen numbers can be fitted to a few hundred users.
    """
    # Everything is scaled to a spread of 1, so that one shrinkage suits all.
    parts = lists.parts / lists.parts[:, :10, :1].mean(axis=1, keepdims=True).clip(1e-9)
    part_scales = parts[..., 0].std() / parts.std(axis=(0, 1)).clip(1e-9)
    parts *= part_scales
    movie_scales = 1 / lists.movies.std(axis=(0, 1)).clip(0.05)
    movies = lists.movies * movie_scales
    standardise = np.diag(np.r_[1, 1 / lists.users[:, 1:].std(axis=0).clip(0.1)])
    standardise[0, 1:] = -lists.users[:, 1:].mean(axis=0) * standardise.diagonal()[1:]
    users = (lists.users @ standardise).astype(np.float32)
    gains = (lists.gains / lists.gains.sum()).astype(np.float32)
    user_gains = gains.sum(axis=1, keepdims=True)
    tilt_shape = users.shape[1], movies.shape[2]

    def split(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How sure the scores are, for an average user and with size; the blend; and the tilt."""
        sureness, others, tilt = np.split(numbers.astype(np.float32), [2, 1 + parts.shape[2]])
        return sureness, np.r_[np.float32(1), others], tilt.reshape(tilt_shape)

    def loss(numbers: np.ndarray) -> tuple[float, np.ndarray]:
        sureness, blend, tilt = split(numbers)
        sure = (users[:, :2] @ sureness)[:, None]
        blended = parts @ blend
        least = LEAST_SCORE * blend.sum()
        scores = np.log(blended.clip(least)) + np.einsum("upm,um->up", movies, users @ tilt)
        chances = log_softmax(sure * scores, axis=1)
        errors = np.exp(chances) * user_gains - gains
        by_score = errors * sure
        by_blend = np.tensordot(by_score * (blended > least) / blended.clip(least), parts, 2)
        by_blend += (by_score * (blended <= least)).sum() / blend.sum()
        gradient = np.r_[
            (errors * scores).sum(axis=1) @ users[:, :2],
            by_blend[1:],
            (users.T @ np.einsum("up,upm->um", by_score, movies)).ravel(),
        ]
        shrunk = np.r_[0, numbers[1:]]
        value = -(gains * chances).sum(dtype=np.float64) + SHRINKAGE * shrunk @ shrunk
        return value, gradient + 2 * SHRINKAGE * shrunk

    bounds = [(0.1, None), (None, None), *[(0, None)] * (parts.shape[2] - 1)]
    bounds += [(None, None)] * (tilt_shape[0] * tilt_shape[1])
    start = np.r_[1.5, np.zeros(len(bounds) - 1)]
    found = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 40})
    _, blend, tilt = split(found.x)
    # The blend keeps the size of EASE's weights.
    return blend * part_scales / blend.sum(), standardise @ tilt * movie_scales
