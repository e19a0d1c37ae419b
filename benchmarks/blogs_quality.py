"""nDCG@5 of each related-post method on five real blogs, and what the floor costs and saves.

`hybrid` is scored on each blog with weights fitted to the other four. `--fit` prints the weights
fitted to all five, which are those that Recsite ships.
"""

import argparse

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from benchmarks.blogs_data import NAMES, make_posts, read_links, read_posts, to_document
from blogrec.engine import exhaustive, hybrid, neighbours
from blogrec.engine.index import Index
from blogrec.engine.quality import DEPTH, ndcg
from blogrec.engine.terms import count_terms

PENALTY = 0.03
FLOORS = (0, 0.25, 0.3, 0.35, 0.4, 0.5)


class Blog:
    def __init__(self, name):
        posts = read_posts(name)
        self.documents = [to_document(post) for post in posts]
        self.linked = read_links(name, posts)
        self.rows = np.array(list(self.linked))
        self.index = Index.build(self.documents)

    def examples(self):
        """Each linked post's candidates' features, and the share of the blog's gain in each."""
        candidates = self.index.matches.candidates[self.rows]
        gains = np.array(
            [
                np.isin(found, list(right)) / min(len(right), DEPTH)
                for found, right in zip(candidates, self.linked.values(), strict=True)
            ]
        )
        return np.stack(hybrid.features(self.index), axis=-1)[self.rows], gains / len(gains)

    def score_hybrid(self, **options):
        lists = hybrid.rank(self.index, DEPTH, **options)
        return ndcg(lists.related[self.rows], self.linked.values())

    def score(self, method):
        scorer = method(count_terms(self.documents))
        lists = exhaustive.rank_all(scorer, len(self.documents), self.rows, DEPTH)
        return ndcg(lists.related, self.linked.values())


def fit(blogs):
    """The weights under which a softmax over each post's candidates best picks those linked."""
    features, gains = map(np.concatenate, zip(*(blog.examples() for blog in blogs), strict=True))
    features = features - features.mean(axis=1, keepdims=True)
    spread = features.std(axis=(0, 1))
    features, gains = (features / spread).astype(np.float64), gains / gains.sum()

    def loss(weights):
        chances = log_softmax(features @ weights, axis=1)
        errors = np.exp(chances) * gains.sum(axis=1, keepdims=True) - gains
        value = -(gains * chances).sum() + PENALTY / 2 * weights @ weights
        return value, np.tensordot(errors, features, 2) + PENALTY * weights

    return (minimize(loss, np.zeros(len(spread)), jac=True).x / spread).astype(np.float32)


def strangers_shown(blogs, size, floor, trials=10):
    """How full the list is of a post planted in a sample of a blog on another subject."""
    rng, filled = np.random.default_rng(0), []
    for host, guest in (("go", "18f"), ("rust", "18f"), ("18f", "go"), ("18f", "rust")):
        hosts, guests = blogs[host].documents, blogs[guest].documents
        for _ in range(trials):
            sample = [hosts[row] for row in rng.permutation(len(hosts))[:size]]
            index = Index.build([*sample, guests[rng.integers(len(guests))]])
            filled.append(np.mean(hybrid.rank(index, DEPTH, floor=floor).related[-1] >= 0))
    return np.mean(filled)


def search_recall(size):
    """The share of 100 posts' ten best matches, by exhaustive search, among their candidates."""
    index = Index.build(map(to_document, make_posts(size, seed=0)))
    rows = np.arange(0, size, size // 100)
    best = neighbours.search_all(index.vectors, index.facts.groups(), rows, 10)
    return np.mean(
        [np.isin(*pair) for pair in zip(best, index.matches.candidates[rows], strict=True)]
    )


def show(label, scores):
    print(f"| {label} |", *(f"{score:.3f} |" for score in [*scores, np.mean(scores)]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    blogs = {name: Blog(name) for name in NAMES}
    if options.fit:
        for name, weight in zip(hybrid.WEIGHTS, fit(blogs.values()), strict=True):
            print(f'    "{name}": {weight:.3f},')
        return
    held_out = {
        blog: fit([other for other in blogs.values() if other is not blog])
        for blog in blogs.values()
    }
    print("| nDCG@5 |", *(f"{name} |" for name in [*NAMES, "mean"]))
    for method in (exhaustive.shared_tags, exhaustive.jaccard, exhaustive.tfidf):
        show(method.__name__, [blog.score(method) for blog in held_out])
    show("hybrid, blog left out", [b.score_hybrid(weights=w) for b, w in held_out.items()])
    show("hybrid, as shipped", [blog.score_hybrid() for blog in held_out])
    print("| Floor | nDCG@5 | Places filled | A stranger's: in 20 posts | in 100 |")
    for floor in FLOORS:
        score = np.mean([b.score_hybrid(weights=w, floor=floor) for b, w in held_out.items()])
        filled = [np.mean(hybrid.rank(b.index, DEPTH, floor=floor).related >= 0) for b in held_out]
        strangers = (f"{strangers_shown(blogs, size, floor):.0%} |" for size in (20, 100))
        print(f"| {floor} | {score:.3f} | {np.mean(filled):.0%} |", *strangers)
    print(f"Best matches found by the bounded search in 10,000 posts: {search_recall(10_000):.1%}")


if __name__ == "__main__":
    main()
