"""Every algorithm behind one face, and a world whose right answers are known.

Whoever asks, and whatever is ranked, is a number. It belongs to the group `number % GROUPS`, and
the right answers are those of the asker's own group.
"""

from dataclasses import dataclass

import numpy as np

from blogrec.engine import exhaustive, hybrid
from blogrec.engine.document import Document
from blogrec.engine.index import Index
from blogrec.engine.terms import Counts, count_terms
from recommender import Recommender
from recommender.services.serving.entity_index import CallerRecord, ServiceRecord
from recommender.services.serving.locations import Location
from recommender.services.serving.predictor import Predictor
from recommender.services.serving.trained import DataSet
from recsite.ml import bundles
from tests.services import worlds

GROUPS, ASKERS, ITEMS = 4, 80, 60
NOBODY = 10_000
CITIES = [(52.5, 13.4), (40.7, -74.0), (35.7, 139.7), (-33.9, 151.2)]


def chosen_items(askers):
    """For each asker, about half of their own group's items, and a few others."""
    is_own = np.arange(askers)[:, None] % GROUPS == np.arange(ITEMS) % GROUPS
    return np.random.default_rng(0).random(is_own.shape) < np.where(is_own, 0.5, 0.04)


class Movies:
    def learn(self, askers):
        return Recommender.from_likes(*chosen_items(askers).nonzero())

    def save(self, model):
        return model.to_arrays()

    def load(self, arrays):
        return Recommender.from_arrays(arrays)


@dataclass
class SimilarUsers(Movies):
    metric: str
    answers_strangers = False

    def ask(self, model, asker, limit):
        if asker not in model:
            model.set_likes(asker, [])
        return [int(each.user) for each in model.find_similar_users(asker, limit, self.metric)]


@dataclass
class NextMovies(Movies):
    is_dated: bool
    answers_strangers = True

    def learn(self, askers):
        users, movies = chosen_items(askers).nonzero()
        times = 1.7e9 + np.random.default_rng(0).integers(100 * worlds.DAY, size=len(users))
        return Recommender.from_likes(users, movies, times if self.is_dated else None)

    def ask(self, model, asker, limit):
        if asker not in model:
            model.set_likes(asker, [])
        return [int(each.movie) for each in model.recommend_movies(asker, limit)]


@dataclass
class SimilarMovies(Movies):
    answers_strangers = True

    def ask(self, model, asker, limit):
        if not model.has_movie(str(asker)):
            model.describe_movie(str(asker))
        return [int(each.movie) for each in model.find_similar_movies(str(asker), limit)]


@dataclass
class FastestServices:
    """Each asker is ranked only the services that they have not measured."""

    method: str
    has_coordinates: bool = False
    answers_strangers = True

    def place(self, number, ip=""):
        latitude, longitude = CITIES[number % GROUPS] if self.has_coordinates else (None, None)
        return Location(ip, latitude=latitude, longitude=longitude)

    def measured(self, askers):
        return np.random.default_rng(0).random((askers, ITEMS)) < 0.3

    def learn(self, askers):
        callers = [
            CallerRecord(each, str(each), self.place(each, f"10.{each % GROUPS}.0.{each}"))
            for each in range(askers)
        ]
        services = [
            ServiceRecord(each, str(each), location=self.place(each))
            for each in range(ITEMS if askers else 0)
        ]
        noise = np.random.default_rng(1)
        calls = [
            (caller, service, noise.lognormal(-1 if (caller - service) % GROUPS else -3, 0.1))
            for caller, service in np.argwhere(self.measured(askers))
        ]
        return worlds.predictor(DataSet.gather(callers, services, worlds.calls(calls)))

    def ask(self, model, asker, limit):
        caller = model.caller(str(asker)) or model.stranger(Location())
        ranked = model.recommend(caller, method=self.method, limit=ITEMS)
        own = self.measured(ASKERS)[asker].nonzero()[0] if asker < ASKERS else []
        return [int(each.service) for each in ranked if int(each.service) not in own][:limit]

    def save(self, model):
        return model.trained.to_arrays()

    def load(self, arrays):
        return Predictor.from_arrays(arrays)


def posts(askers):
    """The last is the stranger, who shares no word with the others."""
    texts = [" ".join(f"word{item}" for item in row.nonzero()[0]) for row in chosen_items(askers)]
    return [Document("", text) for text in [*texts, "unheard"] if askers]


def listed(lists, row):
    return [post for post in lists.related[row].tolist() if post >= 0] if len(lists.related) else []


@dataclass
class RelatedPosts:
    answers_strangers = False

    def learn(self, askers):
        return Index.build(posts(askers))

    def ask(self, model, asker, limit):
        return listed(hybrid.rank(model, limit), min(asker, ASKERS))

    def save(self, model):
        return bundles.pack(model)

    def load(self, arrays):
        return bundles.unpack(Index, arrays)


@dataclass
class PublishedRelatedPosts(RelatedPosts):
    def learn(self, askers):
        return count_terms(posts(askers))

    def ask(self, model, asker, limit):
        count = len(model.times)
        lists = exhaustive.rank_all(exhaustive.jaccard(model), count, np.arange(count), limit)
        return listed(lists, min(asker, ASKERS))

    def load(self, arrays):
        return bundles.unpack(Counts, arrays)


ALGORITHMS = [
    *map(SimilarUsers, ["overlap", "cosine", "jaccard"]),
    NextMovies(is_dated=False),
    NextMovies(is_dated=True),
    SimilarMovies(),
    FastestServices("regionknn"),
    FastestServices("boosted"),
    FastestServices("boosted", has_coordinates=True),
    RelatedPosts(),
    PublishedRelatedPosts(),
]
