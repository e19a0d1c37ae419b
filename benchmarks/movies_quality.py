"""nDCG@10, recall and coverage on real likes, beside baselines, `implicit`'s ALS and dense EASE.

The peers are tuned on a split of the training likes, as Recsite tunes itself.
"""

from functools import partial
from itertools import product

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy import linalg
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks import movies_data
from benchmarks.harness import show
from recommender.movies.operations import evaluation

EASE_GRID = [{"ridge": ridge} for ridge in (30, 100, 300, 1000, 3000)]
ALS_GRID = [
    {"factors": 64, "regularization": regularization, "alpha": alpha}
    for regularization, alpha in product((10, 30, 100, 300), (1, 4, 16))
]


def ease(known, ridge):
    likes = known.astype(np.float32)
    gram = (likes.T @ likes).toarray()
    np.fill_diagonal(gram, gram.diagonal() + ridge)
    weights = linalg.inv(gram, overwrite_a=True, assume_a="pos")
    weights /= -weights.diagonal().copy()

    def best(user):
        own = known.indices[known.indptr[user] : known.indptr[user + 1]]
        scores = weights[own].sum(axis=0)
        scores[own] = -np.inf
        return np.argsort(-scores)[: evaluation.DEPTH]

    return best


def als(known, **options):
    likes = csr_matrix(known, dtype=np.float32)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(random_state=0, **options)
        model.fit(likes, show_progress=False)
    return lambda user: model.recommend(user, likes[user], N=evaluation.DEPTH)[0]


def score(method, known, hidden):
    return evaluation.score(method, evaluation.judged_users(known, hidden), hidden)


def tuned(name, learn, grid, known):
    split = evaluation.random_split(known, seed=1)
    best = max(grid, key=lambda options: score(learn(split[0], **options), *split).ndcg)
    label = ", ".join(f"{option} {value}" for option, value in best.items())
    return f"{name}, tuned ({label})", learn(known, **best)


def main():
    show("Likes", "Method", "nDCG@10", "Recall@10", "Coverage")
    for name, load in (
        ("MovieLens", movies_data.movielens),
        ("MovieTweetings", movies_data.movietweetings),
    ):
        known, hidden = load()
        peers = partial(tuned, known=known)
        for label, method in [
            *evaluation.methods(known),
            peers("EASE", ease, EASE_GRID),
            peers("ALS", als, ALS_GRID),
            ("ALS, as it comes", als(known)),
        ]:
            _, ndcg, recall, coverage = score(method, known, hidden)
            show(name, label, f"{ndcg:.4f}", f"{recall:.4f}", f"{coverage:.1%}")


if __name__ == "__main__":
    main()
