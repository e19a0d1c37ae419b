"""Similar users through `Recommender` on one thread, beside SciPy's fastest route to the overlap.

No user is asked for twice in a row, and rounds alternate between us and the peer. Each figure is
the median of the rounds' means.
"""

import argparse
import time
from functools import partial
from statistics import median

import numpy as np

from benchmarks import movies_data
from benchmarks.harness import seconds, show

CASES = [("overlap", 1), ("overlap", 10), ("cosine", 10), ("jaccard", 10), ("cosine", 100)]
ROUNDS = 5
# The peer is slow, and users differ so much that its mean needs hundreds of them.
ROUND_SECONDS, PEER_ROUND_SECONDS = 0.3, 4
CHANGED_USERS = 20_000


class Peer:
    def __init__(self, likes):
        self._likes, self._movie_users = likes, likes.astype(np.int16).T.tocsr()

    def overlaps(self, user):
        movies = self._likes.indices[self._likes.indptr[user] : self._likes.indptr[user + 1]]
        counts = self._movie_users[movies].T @ np.ones(len(movies), np.int16)
        counts[user] = 0
        return counts

    def __call__(self, user):
        return self.overlaps(user).argmax()


def mean_seconds(query, users, round_seconds=ROUND_SECONDS, least=30):
    start = time.perf_counter()
    for done in range(least, len(users) + 1, least):
        for user in users[done - least : done]:
            query(user)
        if (elapsed := time.perf_counter() - start) > round_seconds:
            break
    return elapsed / done


def compare(label, recommender, peer, pool, rng):
    queries = [
        partial(recommender.find_similar_users, limit=limit, metric=metric)
        if (metric, limit) != ("overlap", 1)
        else recommender.find_similar_user
        for metric, limit in CASES
    ]
    rounds = [
        [mean_seconds(peer, rng.choice(pool, 3000).tolist(), PEER_ROUND_SECONDS)]
        + [mean_seconds(query, [f"u{n}" for n in rng.choice(pool, 21_000)]) for query in queries]
        for _ in range(ROUNDS)
    ]
    theirs, *ours = map(median, zip(*rounds, strict=True))
    show(label, f"{theirs * 1e6:,.0f}", *(f"{t * 1e6:,.1f} ({theirs / t:,.0f}×)" for t in ours))


def measure(name, likes, rng):
    started = time.perf_counter()
    recommender = movies_data.recommender_of(likes)
    built = time.perf_counter() - started
    size = sum(array.nbytes for array in recommender.to_arrays().values())
    peer, sizes = Peer(likes), np.diff(likes.indptr)
    everybody = np.flatnonzero(sizes)
    for user in rng.choice(everybody, 20):
        match = recommender.find_similar_user(f"u{user}")
        assert (match.score if match else 0) == peer.overlaps(user).max()

    compare(f"{name}, random", recommender, peer, everybody, rng)
    compare(f"{name}, heaviest 1%", recommender, peer, sizes.argsort()[-len(sizes) // 100 :], rng)
    if len(everybody) > CHANGED_USERS:
        for user in rng.choice(everybody, CHANGED_USERS, replace=False):
            recommender.set_likes(f"u{user}", [*recommender.likes_of(f"u{user}"), "m0"])
        compare(f"{name}, random, {CHANGED_USERS:,} changed", recommender, peer, everybody, rng)
    compacted = seconds(recommender.to_arrays)
    return f"{name}: built in {built:.1f} s, compacted in {compacted:.1f} s, {size / 1e6:,.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("users", type=int, nargs="*", default=[125_000, 1_250_000])
    sizes, rng = parser.parse_args().users, np.random.default_rng()
    show("µs a query", "Peer", *(f"{metric} top {limit}" for metric, limit in CASES))
    notes = [measure("ml-latest-small", sum(movies_data.movielens()), rng)]
    notes += [measure(f"{users:,} users", movies_data.generated(users), rng) for users in sizes]
    print(*notes, sep="\n")


if __name__ == "__main__":
    main()
