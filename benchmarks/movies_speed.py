"""A full build from dated likes and one user's top 10, beside `implicit`'s ALS with 64 factors.

Both build on every processor. Queries are timed as in `similar_users`.
"""

import argparse
import resource
from statistics import median

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks import movies_data, site_data
from benchmarks.harness import seconds, show
from benchmarks.similar_users import ROUNDS, mean_seconds
from recommender import Recommender

ITERATIONS = 15
TARGET_GIGABYTES, TARGET_BUILD, TARGET_QUERY = 5, 4, 3


def build(users):
    """The recommender, and the seconds that `from_likes` and training took."""
    columns, built = list(map(np.concatenate, zip(*site_data.dated_likes(users), strict=True))), []
    taken = seconds(lambda: built.append(Recommender.from_likes(*columns)))
    columns.clear()
    return built[0], taken + seconds(built[0].train)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=1_250_000)
    parser.add_argument(
        "--iterations", type=int, default=ITERATIONS, help="of the peer, scaled up to 15"
    )
    options, rng = parser.parse_args(), np.random.default_rng()
    recommender, ours = build(options.users)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    size = sum(array.nbytes for array in recommender.to_arrays().values()) / 1e6
    print(f"Peak {peak:.1f} GB (target {TARGET_GIGABYTES}); arrays {size:,.0f} MB", flush=True)

    matrix = csr_matrix(movies_data.generated(options.users), dtype=np.float32)
    # implicit runs its own threads, and asks for BLAS to have one.
    with threadpool_limits(1, "blas"):
        peer = AlternatingLeastSquares(factors=64, iterations=options.iterations, random_state=0)
        theirs = seconds(lambda: peer.fit(matrix, show_progress=False))
        theirs *= ITERATIONS / options.iterations
        show("", "Recsite", "ALS", "Ratio", "Target")
        show(
            "Build, s", f"{ours:.1f}", f"{theirs:.0f}", f"{theirs / ours:.1f}×", f"{TARGET_BUILD}×"
        )

        recommender.warm_up()
        rounds = []
        for _ in range(2 * ROUNDS):
            users = rng.integers(options.users, size=6000).tolist()
            # The peer is not charged for cutting out the user's row.
            rows = [(user, matrix[user]) for user in users[:600]]
            rounds.append(
                [
                    mean_seconds(recommender.recommend_movies, list(map(str, users))),
                    mean_seconds(lambda row: peer.recommend(*row), rows),
                ]
            )
    ours, theirs = map(median, zip(*rounds, strict=True))
    show(
        "Top 10, µs",
        f"{ours * 1e6:.1f}",
        f"{theirs * 1e6:.0f}",
        f"{theirs / ours:.1f}×",
        f"{TARGET_QUERY}×",
    )


if __name__ == "__main__":
    main()
