"""nDCG@10, recall and coverage on real likes, beside each target, the baselines and the peers.

The peers are tuned on a split of the training likes, as Recsite tunes itself.
"""

import argparse
from itertools import product

import numpy as np
from scipy import linalg
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks.harness import show
from benchmarks.movies_data import fixed_split, likes_matrix
from recommender import Recommender
from recommender.movies.engine.history import LIKE
from recommender.movies.engine.ranked import highest
from recommender.movies.operations import evaluation
from recommender.movies.operations.evaluation import DEPTH, Split

BEAUTY = "next/beauty", "next/beauty_items.csv"
# Each data set's files, and its target.
DATA_SETS = {
    "tweets": (["next/tweets"], 0.128),
    "beauty": (BEAUTY, 0.067),
    "small": (["next/small"], 0.095),
    "random": (["small"], 0.268),
}
COLD_SHARE = 0.1
HALF_LIFE_DAYS = 1, 3, 7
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
        return np.argsort(-scores)[:DEPTH]

    return best


def als(known, **options):
    from implicit.als import AlternatingLeastSquares

    likes = csr_matrix(known, dtype=np.float32)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(random_state=0, **options)
        model.fit(likes, show_progress=False)
    return lambda user: model.recommend(user, likes[user], N=DEPTH)[0]


def recent_likes(known, movie_count, days):
    """The simple rule: count likes, with a half-life."""
    movies, kinds, times = known.events
    weights = np.exp2((times - times.max()) / (days * 86_400)) * (kinds == LIKE)
    counts, everything = np.bincount(movies, weights, movie_count), np.arange(movie_count)
    return lambda user: highest(counts, ~np.isin(everything, known.of(user).movies), DEPTH)


def score(method, split, movie_count):
    """Over every user who has events on both sides."""
    users = np.flatnonzero(np.diff(split.known.starts) * np.diff(split.held_out.starts))
    return evaluation.score(method, users, split.held_out, movie_count)


def tuned_peers(known, movie_count):
    inner = evaluation.random_split(known, seed=1)
    likes, fewer = (likes_matrix(each, movie_count) for each in (known, inner.known))
    for name, learn, grid in ("EASE", ease, EASE_GRID), ("ALS", als, ALS_GRID):
        scores = [score(learn(fewer, **options), inner, movie_count).ndcg for options in grid]
        best = grid[np.argmax(scores)]
        label = ", ".join(f"{option} {value}" for option, value in best.items())
        yield f"{name}, tuned ({label})", learn(likes, **best)


def cold_start(histories, details, seed=0):
    """Every like of a tenth of the movies is held out, and only those movies are ranked."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    is_cold = np.random.default_rng(seed).random(len(details)) < COLD_SHARE
    held_out = is_cold[histories.events.movies]
    split = Split(histories.where(~held_out), histories.where(held_out))
    users, movies = (list(map(str, range(n))) for n in (len(histories.starts) - 1, len(details)))
    offered = [each._replace(available=cold) for each, cold in zip(details, is_cold, strict=True)]
    recommender = Recommender.from_histories(users, movies, split.known, offered)
    vectors = TfidfVectorizer(analyzer=list).fit_transform([each.tags for each in details])
    profiles, cold = likes_matrix(split.known, len(details)) @ vectors, np.flatnonzero(is_cold)
    cosines = (profiles @ vectors[cold].T).astype(np.float32).toarray()
    return split, [
        ("recsite", lambda user: [each.movie for each in recommender.recommend_movies(user)]),
        ("TF-IDF cosine", lambda user: cold[highest(cosines[user], is_cold[cold], DEPTH)]),
    ]


def report(name, split, methods, movie_count, target):
    for label, method in methods:
        _, ndcg, recall, coverage = score(method, split, movie_count)
        wanted = target if label == "recsite" else ""
        show(name, label, f"{ndcg:.4f}", wanted, f"{recall:.4f}", f"{coverage:.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(DATA_SETS)} and cold; or all")
    parser.add_argument("--peers", action="store_true", help="tune EASE and ALS on `random`")
    options = parser.parse_args()
    show("Likes", "Method", "nDCG@10", "Target", "Recall@10", "Coverage")
    for name in options.names or [*DATA_SETS, "cold"]:
        files, target = (BEAUTY, "above TF-IDF") if name == "cold" else DATA_SETS[name]
        split, details = fixed_split(*files)
        if name == "cold":
            split, methods = cold_start(split.known, details)
        else:
            methods = list(evaluation.methods(split.known, details))
        if name == "tweets":
            methods += [
                (f"likes, half-life {days} days", recent_likes(split.known, len(details), days))
                for days in HALF_LIFE_DAYS
            ]
        if name == "random" and options.peers:
            methods += tuned_peers(split.known, len(details))
        report(name, split, methods, len(details), target)


if __name__ == "__main__":
    main()
