import io
import random

import pytest

from recommender.movies.constants import Kind
from recommender.movies.models import Movie, Opinion, User
from recommender.movies.operations import exports
from recsite.core.domains import Listing
from recsite.core.importing.tables.dates import from_microseconds
from recsite.core.management.output import write_table

IDS = [
    "7",
    "007",
    "=1+1",
    "-1",
    "'@ann",
    'a "b"',
    "a,b",
    "a\rb",
    "a\nb",
    " a ",
    "张三",
    "🎬",
    "NULL",
]
YEAR_1, YEAR_9999 = -62_135_596_800 * 10**6, 253_402_300_799 * 10**6
TIMES = [0, -1, 1, 10**6, -(10**6), 1_709_164_800_120_000, YEAR_1, YEAR_9999, YEAR_9999 + 999_999]


def printed(table, format):
    write_table(table, text := io.StringIO(), format)
    return text.getvalue()


@pytest.fixture
def small_batches(site, monkeypatch):
    monkeypatch.setattr(exports, "USERS_PER_QUERY", 2)


@pytest.mark.parametrize("format", ["csv", "json"])
@pytest.mark.parametrize("times", [TIMES, [0, YEAR_1, YEAR_9999]], ids=["fractions", "seconds"])
def test_likes_are_printed_as_they_would_be_a_row_at_a_time(small_batches, format, times):
    chance = random.Random(0)
    users = [User.objects.create(pk=key, public_id=each) for key, each in enumerate(IDS, 1)]
    movies = [Movie.objects.create(public_id=each) for each in reversed(IDS)]
    opinions = [
        Opinion(user=user, movie=movie, kind=chance.choice(list(Kind)), time=chance.choice(times))
        for user in users[:4] + users[8:] + users[4:5]
        for movie in chance.sample(movies, 9)
    ]
    Opinion.objects.bulk_create(opinions)
    # Their opinions wait for a job to sweep them.
    Movie.objects.filter(pk__in=[movies[at].pk for at in (0, 5, -1)]).delete()
    User.objects.filter(pk=users[2].pk).delete()

    stored = Opinion.objects.order_by("user", "movie")
    rows = [
        (user, movie, Kind(kind).word, from_microseconds(time))
        for user, movie, kind, time in stored.values_list(
            "user__public_id", "movie__public_id", "kind", "time"
        )
    ]
    assert 40 < len(rows) < len(opinions)
    expected = printed(Listing(exports.likes().columns, rows), format)
    assert printed(exports.likes(), format) == expected


def test_a_movie_created_during_the_export_is_named(small_batches, api):
    for key, user in enumerate("abc", 1):
        User.objects.create(pk=key, public_id=user)
        api("PUT", f"users/{user}/likes/old")
    rows = iter(exports.likes().rows)
    assert next(rows)[:2] == ("a", "old")
    api("PUT", "users/c/likes/new")
    assert [row[:2] for row in rows] == [("b", "old"), ("c", "old"), ("c", "new")]


def test_an_empty_site_exports_the_header(command):
    assert command("export", "likes").out == "user,movie,opinion,timestamp\n"
