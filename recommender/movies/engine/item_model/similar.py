"""Similar movies: as for one like, but a movie earns less by being popular, and more by its kind.

No data set says which movies are alike, so these numbers were chosen by reading lists.
"""

import numpy as np

from recommender.movies.engine.history import LIKE
from recommender.movies.engine.item_model.activity import Activity
from recommender.movies.engine.item_model.features import ItemFeatures
from recommender.movies.engine.item_model.fresh import FreshWeights
from recommender.movies.engine.item_model.model import Model
from recommender.movies.engine.item_model.priors import Priors
from recommender.movies.engine.item_model.scoring import Query
from recommender.movies.engine.item_model.weights import ItemWeights

# With this many likes, what a movie's fans like is half believed.
FEW_LIKES = 20
# What content similarity counts for beside the weights, for a movie with many likes and with none.
LEAST_CONTENT, MOST_CONTENT = 0.3, 2.0
# A weight between two movies of just the same kind counts for this much more.
KIND_GAIN = 2.0
ORDER_SHARE = 0.25
# Among movies that are about as alike, the popular come first.
POPULARITY_POWER = 0.08
# Multiplies the evidence, so that even a little outweighs popularity.
SCALE = 100


def similar_query(movie: int, model: Model, fresh: FreshWeights, features: ItemFeatures) -> Query:
    likes = model.activity.likes
    others, weights = map(
        np.concatenate, zip(model.together.row(movie), fresh.row(movie), strict=True)
    )
    others, weights = others[weights > 0], weights[weights > 0]
    # A hit loses more than a rare movie gains, since a rare one's weight is the less sure.
    rarity = (likes[movie] + FEW_LIKES) / (likes.take(others) + FEW_LIKES)
    weights = weights * np.minimum(rarity, np.sqrt(rarity))

    doubt = FEW_LIKES / (likes[movie] + FEW_LIKES)
    if features.is_labelled(movie):
        # A movie of unknown kind is given the benefit of the doubt.
        similarity = np.where(features.is_labelled(others), features.similarity(movie, others), 0.5)
        weights = weights * (1 - doubt + KIND_GAIN * similarity)
    content = LEAST_CONTENT + (MOST_CONTENT - LEAST_CONTENT) * doubt
    return Query(
        movies=np.array([movie], np.int32),
        kinds=np.array([LIKE], np.int8),
        factors=np.array([[SCALE], [SCALE * ORDER_SHARE], [SCALE * content], [0]], np.float32),
        extra=ItemWeights.of([0, len(others)], others, weights),
        extra_rows=np.zeros(1, np.int32),
        learned=False,
        size=0.0,
        sharpness=1.0,
        aversion=0.0,
    )


def similar_priors(activity: Activity) -> Priors:
    popularity = (activity.likes + 1) / (activity.most_likes + 1)
    return Priors.plain(POPULARITY_POWER * np.log(popularity) - np.log(SCALE))
