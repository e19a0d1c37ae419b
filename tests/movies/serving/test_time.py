"""Order, the calendar, viewings and dislikes."""

import random
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from recommender import Recommender
from recommender.movies.serving.times import as_seconds

DAY, START = 86_400, 1_700_000_000
END = START + 70 * DAY
SERIES = "abcd"


def movies_of(found):
    return [each.movie for each in found]


def viewers():
    """Each user follows a series for some days. `old` was a hit at first, and `hot` is one now."""
    rng, likes = random.Random(0), []
    for user in range(400):
        series, first, day = SERIES[user % 4], rng.randrange(10), rng.uniform(0, 62)
        likes += [(user, f"{series}{first + n}", START + (day + n) * DAY) for n in range(6)]
        if user < 200:
            likes.append((user, "old", START + rng.uniform(0, 20) * DAY))
        elif user < 280:
            likes.append((user, "hot", END - rng.uniform(0, 3) * DAY))
    return likes


@pytest.fixture(scope="module")
def arrays():
    recommender = Recommender.from_likes(*zip(*viewers(), strict=True))
    recommender.train()
    return recommender.to_arrays()


@pytest.fixture
def recommender(arrays):
    return Recommender.from_arrays(arrays)


def test_it_tunes_on_what_came_later_and_beats_the_charts(recommender):
    scores = recommender.validation
    assert scores["model"] > scores["trending"] > scores["popular"]


def test_what_follows_the_latest_like_comes_first(recommender):
    def first(likes):
        return recommender.recommend_for_likes(likes, 1, exclude=["hot"])[0].movie

    assert (first(["a5", "b7"]), first(["b7", "a5"])) == ("b8", "a6")


def test_a_users_order_is_that_of_the_times_and_not_of_the_writes(recommender):
    recommender.add_opinion("me", "c4", time=END - 10)
    recommender.add_opinion("me", "d4", time=END - 20)
    assert recommender.recommend_movies("me") == recommender.recommend_for_likes(["d4", "c4"])


def test_trending_is_what_is_liked_now_and_serves_a_stranger(recommender):
    assert recommender.chart("popular", 1)[0].movie == "old"
    assert recommender.chart("trending", 1)[0].movie == "hot"
    [first] = recommender.recommend_for_likes([], 1)
    assert (first.movie, first.basis) == ("hot", "trending")


def test_writes_enter_the_trend_and_leave_it_when_they_are_withdrawn(recommender):
    before = recommender.chart("trending")
    for user in range(100):
        recommender.add_opinion(f"fan{user}", "premiere", "seen", END - DAY)
    for each in recommender, Recommender.from_arrays(recommender.to_arrays()):
        assert "premiere" in movies_of(each.chart("trending", 2))
    for user in range(100):
        recommender.remove_user(f"fan{user}")
    after = recommender.chart("trending")
    assert [each.score for each in after] == pytest.approx([each.score for each in before])


def test_with_few_recent_events_the_trend_is_popularity(recommender):
    recommender.add_opinion("late", "a14", time=END + 2000 * DAY)
    assert movies_of(recommender.chart("trending", 3)) == movies_of(recommender.chart("popular", 3))


def test_one_time_for_all_rows_is_as_no_times():
    users, movies, _ = zip(*viewers(), strict=True)
    imported = Recommender.from_likes(users, movies, [START] * len(users))
    assert imported.recommend_movies(0) == Recommender.from_likes(users, movies).recommend_movies(0)
    assert set(imported.validation) == {"model", "popular"}
    assert movies_of(imported.chart("trending")) == movies_of(imported.chart("popular"))


def test_viewings_steer_somebody_with_no_likes(recommender):
    [first] = recommender.recommend_for_likes([], 1, seen=["c3", "c4"], exclude=["hot"])
    assert (first.movie, first.basis, first.because) == ("c5", "viewings", ["c4", "c3"])


@pytest.mark.parametrize("likes", [[], ["a6"]])
def test_a_dislike_lowers_its_close_neighbours(recommender, likes):
    def score(**history):
        found = recommender.recommend_for_likes(likes, 100, **history)
        return next(each.score for each in found if each.movie == "a8")

    assert score(dislikes=["a7"]) < 0.9 * score()


def test_a_disliked_title_with_no_likes_lowers_those_of_its_kind(recommender):
    first = recommender.recommend_for_likes([], 3)[2].movie
    for movie in first, "flop":
        recommender.describe_movie(movie, tags=["by smithee"])
    recommender.describe_movie("hot", tags=["other"])
    recommender.describe_movie("old", tags=["other"])
    assert first not in movies_of(recommender.recommend_for_likes([], 3, dislikes=["flop"]))


def test_a_viewing_keeps_a_like_and_a_hidden_movie_says_nothing(recommender):
    recommender.add_opinion("me", "a3", time=END)
    recommender.add_opinion("me", "a3", "seen", END)
    assert recommender.likes_of("me") == ["a3"]
    recommender.set_hidden("quiet", ["b3"])
    assert recommender.recommend_movies("quiet") == recommender.recommend_for_likes(
        [], exclude=["b3"]
    )


def test_a_new_title_is_at_once_like_the_film_whose_fans_like_it(recommender):
    assert "sequel" not in movies_of(recommender.find_similar_movies("a7", 100))
    for fan in [user for user in range(400) if "a7" in recommender.likes_of(user)][:40]:
        recommender.add_opinion(fan, "sequel", time=END)
    assert "sequel" in movies_of(recommender.find_similar_movies("a7", 5))
    assert recommender.find_similar_movies("sequel", 1)[0].movie == "a7"


def test_of_repeated_likes_the_latest_counts():
    recommender = Recommender.from_likes(["u"] * 3 + ["v"], ["x", "y", "x", "z"], [1, 2, 3, 4])
    assert (recommender.total_likes, recommender.home("u")[0].row) == (3, "for_you")
    recommender.describe_movie("w")
    assert recommender.home("u", 1)[1].title == "Because you watched x"


MOMENT = datetime(2024, 5, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "times",
    [
        [MOMENT.timestamp()],
        np.array([MOMENT.timestamp() * 1000], np.int64),
        [MOMENT],
        [date(2024, 5, 1)],
        ["2024-05-01T02:00+02:00"],
        np.array(["2024-05-01"], "datetime64[D]"),
        pd.Series([MOMENT]).dt.tz_convert("Asia/Tokyo"),
    ],
)
def test_a_time_may_be_spelled_in_many_ways(times):
    assert as_seconds(times).tolist() == [MOMENT.timestamp()]


@pytest.mark.parametrize(
    ("times", "message"), [([1, 2], "2 times"), (["soon"], "not 'soon'"), ([np.inf], "finite")]
)
def test_bad_times_are_named(times, message):
    with pytest.raises(ValueError, match=message):
        Recommender.from_likes(["u"], ["x"], times)
