"""Two workers, one database, and every kind of write, compaction and build in any order."""

import random

import pytest

from recommender.movies.constants import METRICS, MOVIES, Kind
from recommender.movies.models import Movie
from recommender.movies.operations import bulk, catalogue, merges, opinions, users
from recsite.core import domains
from recsite.core.api import keys
from recsite.core.progress import Progress
from recsite.core.snapshots import changes, published, rebuilds
from recsite.core.snapshots.live import Live
from tests.movies.engine.test_user_knn import brute_force

USERS = ["007", "7", "a", "B", "b", "é", "张", "😀", "z", "zz"]
MOVIE_IDS = list("123456789")


class Site:
    """Does each thing to the real site and to a dictionary of likes."""

    def __init__(self, seed, command, write):
        self.chance, self.command, self.write = random.Random(seed), command, write
        self.likes = {}
        self.unpublished = []

    def pair(self):
        return self.chance.choice(USERS), self.chance.choice(MOVIE_IDS)

    def put(self):
        (user, movie), kind = self.pair(), self.chance.choice([Kind.LIKE] * 4 + [Kind.DISLIKE])
        opinions.put(user, movie, kind)
        liked = self.likes.setdefault(user, set())
        (liked.add if kind == Kind.LIKE else liked.discard)(movie)

    def unlike(self):
        user, movie = self.pair()
        opinions.clear(user, movie, Kind.LIKE)
        self.likes.get(user, set()).discard(movie)

    def post(self):
        bulk.store_rows([{"user": user, "movie": movie} for user, movie in self.new_likes()])

    def import_file(self):
        rows = "".join(
            f"{user},{movie},s{self.chance.random()}\n" for user, movie in self.new_likes()
        )
        self.command("import_likes", self.write("user,movie,session\n" + rows))

    def new_likes(self):
        pairs = [self.pair() for _ in range(self.chance.randint(1, 6))]
        for user, movie in pairs:
            self.likes.setdefault(user, set()).add(movie)
        return pairs

    def erase_user(self):
        if self.likes.pop(user := self.pair()[0], None) is not None:
            users.erase(user)

    def delete_movie(self):
        if Movie.objects.filter(public_id=(movie := self.pair()[1])).exists():
            catalogue.delete(movie)
            self.likes = {user: liked - {movie} for user, liked in self.likes.items()}

    def fold(self):
        rebuilds.compact.function(Progress(), domain=MOVIES)

    def start_build(self):
        """A slow build: it notes the counter, reads later, and publishes later still."""
        self.unpublished.append([changes.state(MOVIES).position, None])

    def advance_build(self):
        if self.unpublished:
            build = self.chance.choice(self.unpublished)
            if build[1] is None:
                build[1] = domains.named(MOVIES).build(Progress())
            else:
                self.unpublished = [each for each in self.unpublished if each is not build]
                published.publish(domains.named(MOVIES), build[1], build[0], Progress())


@pytest.mark.parametrize("seed", range(4))
def test_every_answer_equals_brute_force(command, write, monkeypatch, seed):
    monkeypatch.setattr(domains.named(MOVIES), "most_overlaid", 3)
    command("rebuild", "movies")
    site = Site(seed, command, write)
    weights = {
        site.put: 12,
        site.unlike: 5,
        site.post: 2,
        site.import_file: 1,
        site.erase_user: 1,
        site.delete_movie: 1,
        site.fold: 2,
        site.start_build: 1,
        site.advance_build: 3,
    }
    busy, idle, key = (
        Live(domains.named(MOVIES)),
        Live(domains.named(MOVIES)),
        keys.create_key("tests", "read"),
    )
    for step in site.chance.choices(list(weights), list(weights.values()), k=120):
        step()
        for worker in [busy, idle] if site.chance.random() < 0.1 else [busy]:
            recommender = worker.up_to(keys.check(key, MOVIES)[1]).model
            assert {user for user in USERS if user in recommender} == site.likes.keys()
            for user in site.likes:
                limit, metric = site.chance.choice([1, 3, 100]), site.chance.choice(METRICS)
                expected = brute_force(site.likes, user, limit, metric)
                assert recommender.find_similar_users(user, limit, metric) == expected


def like(user="a", movie="1"):
    opinions.put(user, movie, Kind.LIKE)


@pytest.mark.parametrize(
    ("writes", "likes"),
    [
        ([like, lambda: opinions.put("a", "1", Kind.DISLIKE)], []),
        ([lambda: opinions.put("a", "1", Kind.DISLIKE), like], ["1"]),
        ([like, lambda: opinions.clear("a", "1", Kind.LIKE)], []),
        ([like, lambda: catalogue.delete("1")], []),
        ([like, lambda: catalogue.delete("1"), like], ["1"]),
        ([like, lambda: users.erase("a"), lambda: like(movie="2")], ["2"]),
        (
            [lambda: like("b", "1"), lambda: like("b", "2"), lambda: merges.merge("1", "2"), like],
            ["2"],
        ),
    ],
)
def test_writes_that_reach_a_worker_together_count_in_their_order(command, writes, likes):
    command("rebuild", "movies")
    worker = Live(domains.named(MOVIES))
    worker.up_to(changes.state(MOVIES))
    for write in writes:
        write()
    assert worker.up_to(changes.state(MOVIES)).model.likes_of("a") == likes
