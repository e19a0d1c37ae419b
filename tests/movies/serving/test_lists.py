"""Filters, pages, charts and the front page, as `Recommender` gives them."""

import random
import tracemalloc
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender import Recommender, UnknownMovieError
from recommender.movies import limits

GENRES, TAGS = ["Horror", "Comedy", "Western", "War"], ["region:de", "Ada Lind", "sequel"]
MOVIES = [f"m{number}" for number in range(120)]


def ids(found):
    return [each.movie for each in found]


def some_details(chance):
    return {
        "title": f"Film {chance.random()}",
        "year": chance.choice([None, *range(1990, 2000)]),
        "genres": chance.sample(GENRES, chance.randint(0, 2)),
        "tags": chance.sample(TAGS, chance.randint(0, 3)),
        "available": chance.random() < 0.9,
    }


@pytest.fixture(scope="module")
def trained():
    chance = random.Random(0)
    likes = [(f"u{user}", movie) for user in range(60) for movie in chance.sample(MOVIES[:90], 8)]
    recommender = Recommender.from_likes(*zip(*likes, strict=True))
    details = {movie: some_details(chance) for movie in MOVIES}
    for movie, each in details.items():
        recommender.describe_movie(movie, **each)
    recommender.train()
    return recommender.to_arrays(), details


@pytest.fixture
def recommender(trained):
    return Recommender.from_arrays(trained[0])


def every_list(recommender):
    yield lambda **options: recommender.recommend_movies("u1", **options)
    yield lambda **options: recommender.find_similar_movies("m1", user="u1", **options)
    for name in ("trending", "popular", "new"):
        yield lambda name=name, **options: recommender.chart(name, user="u1", **options)


def passes(movie, genres, exclude_genres, tags, exclude_tags):
    return (
        movie["available"]
        and (not genres or genres & {*movie["genres"]})
        and tags <= {*movie["tags"]}
        and not (exclude_genres & {*movie["genres"]} or exclude_tags & {*movie["tags"]})
    )


@settings(max_examples=25)
@given(
    filters=st.fixed_dictionaries(
        {
            name: st.sets(st.sampled_from([*names, "unheard-of"]), max_size=2)
            for noun, names in [("genres", GENRES), ("tags", TAGS)]
            for name in (noun, f"exclude_{noun}")
        }
    ),
    seed=st.integers(0, 99),
)
def test_every_list_holds_exactly_the_movies_that_pass(trained, filters, seed):
    recommender, details = Recommender.from_arrays(trained[0]), dict(trained[1])
    chance = random.Random(seed)
    for movie in chance.choices([*MOVIES, "late", "later"], k=seed % 9):
        details[movie] = some_details(chance)
        recommender.describe_movie(movie, **details[movie])
    wanted = {movie for movie, each in details.items() if passes(each, **filters) and each["year"]}
    wanted -= {"m1", *recommender.likes_of("u1")}
    shouted = {name: [each.upper() for each in names] for name, names in filters.items()}
    for ask in every_list(recommender):
        assert {*ids(ask(limit=200, year_from=0, exclude=["m1"], **shouted))} == wanted
    assert recommender.tag_counts() == {
        tag: sum(tag in each["tags"] and each["available"] for each in details.values())
        for tag in TAGS
    }


def test_pages_agree_with_the_whole(recommender):
    for ask in every_list(recommender):
        pages = [each for offset in range(0, 126, 7) for each in ask(limit=7, offset=offset)]
        assert pages == ask(limit=1000)
        assert ask(limit=10, offset=990) == []
        with pytest.raises(ValueError, match="offset"):
            ask(limit=10, offset=991)


def test_a_result_carries_its_details_as_they_were_spelled(recommender):
    details = "Léon", None, ["sci-FI", "War"], ["only"], "1994-09-14", True, "/leon", "/leon.jpg"
    recommender.describe_movie("m3", *details)
    for each in recommender, Recommender.from_arrays(recommender.to_arrays()):
        [found] = each.chart("popular", tags="only")
        assert (found.title, *found[-4:]) == ("Léon", 1994, ["sci-FI", "War"], "/leon", "/leon.jpg")
        assert found.score == each.like_count("m3") > 0


def test_the_new_chart_goes_by_date_or_else_year_and_waits_for_a_release(recommender):
    recommender.describe_movie("spring", released=date(2005, 3, 1))
    recommender.describe_movie("day after", released="2005-03-02")
    recommender.describe_movie("sometime", year=2005)
    recommender.describe_movie("year before", released="2004-12-31")
    recommender.describe_movie("coming", released="2999-01-01")
    assert ids(recommender.chart("new", 4)) == ["day after", "spring", "sometime", "year before"]


@pytest.mark.parametrize(
    ("user", "rows"),
    [
        ("u1", ["for_you", "because", "trending", "new", "genre", "popular"]),
        ("nobody", ["trending", "new", "genre", "popular"]),
    ],
)
def test_a_front_page_is_full_and_has_no_movie_twice(recommender, trained, user, rows):
    page = recommender.home(user, 5, exclude_tags=["sequel"], exclude=["m5"])
    shown = [movie for row in page for movie in ids(row.results)]
    assert [row.row for row in page] == rows
    assert len({*shown}) == 5 * len(rows)
    assert not {*shown} & {"m5", *(recommender.likes_of(user) if user in recommender else [])}
    assert not any("sequel" in trained[1][movie]["tags"] for movie in shown)
    assert all(page[-2].title.split()[0] in each.genres for each in page[-2].results)


def test_a_visitors_dislikes_and_viewings_are_left_out(recommender):
    first, second, *_ = ids(recommender.recommend_for_likes(["m1"]))
    found = recommender.recommend_for_likes(["m1"], 200, dislikes=[first], seen=[second, "m1"])
    assert not {"m1", first, second} & {*ids(found)}


def test_a_popular_movie_can_leave_at_once_without_a_pass_over_its_fans(trained, monkeypatch):
    monkeypatch.setattr(limits, "MOST_OVERLAID", 0)
    quick, exact = (Recommender.from_arrays(trained[0]) for _ in range(2))
    gone = quick.likes_of("u1")[0]
    quick.remove_movie(gone, quickly=True)
    exact.remove_movie(gone)
    found = quick.recommend_movies("u1", 200) + quick.chart("popular", 200)
    assert not any(gone in (each.movie, *each.because) for each in found)
    assert {*quick.find_similar_users("u1", 100)} == {*exact.find_similar_users("u1", 100)}
    assert quick.total_likes == exact.total_likes
    with pytest.raises(UnknownMovieError):
        quick.find_similar_movies(gone)
    quick, exact = (Recommender.from_arrays(each.to_arrays()) for each in (quick, exact))
    for user in map("u{}".format, range(60)):
        assert quick.find_similar_users(user, 5, "cosine") == exact.find_similar_users(
            user, 5, "cosine"
        )


def test_thousands_of_genres_take_no_more_memory_than_their_entries():
    chance, movies = random.Random(0), list(map(str, range(10_000)))
    details = [("", 2000, map(str, chance.sample(range(5_000), 3))) for _ in movies]
    recommender = Recommender.from_rows(["a"], movies, [0, 1], [0], details=details)
    recommender.recommend_movies("a")
    tracemalloc.start()
    found = recommender.find_similar_movies("7", exclude_genres=["1"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(found), peak < 10_000_000) == (10, True)
