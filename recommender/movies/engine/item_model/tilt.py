"""Tilts a user's scores towards the famous or the obscure, as suits users like them.

Links are the same for everybody. But someone with three likes is best served hits, and someone
with three hundred has seen those. So a movie's score is multiplied by `exp(user @ tilt @ movie)`.
"""

from typing import Any

import numpy as np

from recsite.ml.kernels import step

# A user is described by a constant, the log of their count of likes, and those likes' mean fame.
USER_FEATURES = 3
# A movie is described by its fame, and by how many movies its fans like.
FAME, APPETITE = range(2)
MOVIE_FEATURES = 2
# Larger users are too few to learn from, and are treated as if of this size.
LARGEST_USER = 300
# Fans of whom nothing is known, who keep a few real ones from deciding a movie's appetite.
IMAGINED_FANS = 5
# Bounds the exponent, so that no fame outweighs a link that is many times stronger.
STEEPEST = 2.5


def movie_features(movie_starts: np.ndarray, fans: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(MOVIE_FEATURES, movies), for the most liked movies. The rest count as zero in both."""
    likes = np.diff(movie_starts)
    appetites = np.log(np.maximum(sizes, 1))
    appetites -= appetites @ sizes / max(1, sizes.sum())
    totals = [
        appetites[some].sum() for some in np.split(fans[: movie_starts[-1]], movie_starts[1:-1])
    ]
    fame = np.log((likes + IMAGINED_FANS) / (likes[-1] + IMAGINED_FANS)).clip(0)
    return np.array([fame, totals / (likes + IMAGINED_FANS)], np.float32)


@step
def user_features(like_count: Any, total_fame: Any) -> tuple[Any, Any, Any]:
    return 1.0, np.log(np.minimum(like_count, LARGEST_USER)), total_fame / like_count


@step
def factor(exponent: Any) -> Any:
    """Close to `exp`, and made of operations that a processor does many at a time."""
    bound, one = np.float32(STEEPEST), np.float32(1)
    root = one + np.minimum(np.maximum(exponent, -bound), bound) / np.float32(32)
    for _ in range(5):
        root = root * root
    return root
