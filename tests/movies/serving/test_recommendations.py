"""What `Recommender` recommends, and why."""

import random

import pytest
from scipy.sparse import coo_matrix

from recommender import Recommender, UnknownMovieError, UnknownUserError
from recommender.movies.engine.item_model import parts

GENRES = ("Horror", "Comedy", "Western")


def movies_of(found):
    return [each.movie for each in found]


def three_tastes():
    """Each user likes some of one genre's 20 movies, and everybody likes a hit or two."""
    rng, likes = random.Random(0), []
    for user in range(150):
        own = [f"{GENRES[user % 3]}{number}" for number in rng.sample(range(20), 6)]
        likes += [(f"u{user}", movie) for movie in {*own, *rng.choices(["hit0", "hit1"], k=2)}]
    return likes


@pytest.fixture(scope="module")
def arrays():
    recommender = Recommender.from_likes(*zip(*three_tastes(), strict=True))
    for genre in GENRES:
        for number in range(20):
            recommender.describe_movie(
                f"{genre}{number}", f"{genre} {number}", 1980 + number, [genre]
            )
    recommender.train()
    return recommender.to_arrays()


@pytest.fixture
def recommender(arrays):
    return Recommender.from_arrays(arrays)


def test_a_user_gets_their_own_taste_with_their_own_likes_as_reasons(recommender):
    liked = set(recommender.likes_of("u0"))
    found = recommender.recommend_movies("u0")
    assert all(movie.startswith(("Horror", "hit")) for movie in movies_of(found))
    assert not liked & set(movies_of(found))
    assert all(each.because and set(each.because) <= liked for each in found)
    assert found[-1].title == found[-1].movie.replace("Horror", "Horror ")


def test_likes_and_hidden_movies_change_the_next_answer_and_survive_a_fold(recommender):
    recommender.set_likes("u0", ["Western1", "Western2"])
    [first, second, *_] = movies_of(recommender.recommend_movies("u0", genres="western"))
    recommender.set_hidden("u0", [first, "unheard-of"])
    recommender.remove_movie("unheard-of")
    for each in recommender, Recommender.from_arrays(recommender.to_arrays()):
        found = movies_of(each.recommend_movies("u0", 100, genres=["Western"]))
        assert (found[0], len(found), first in found) == (second, 17, False)


def test_a_fold_keeps_the_model_although_it_renumbers_the_movies(recommender):
    before = recommender.recommend_for_likes(["Comedy1"], genres="Comedy")
    for user in range(3):
        recommender.set_likes(f"new{user}", ["Horror7", "Western9"])
    recommender.remove_movie("Horror0")
    folded = Recommender.from_arrays(recommender.to_arrays())
    after = folded.recommend_for_likes(["Comedy1"], genres="Comedy")
    assert movies_of(after) == movies_of(before)
    assert "Horror0" not in movies_of(folded.recommend_for_likes(["Horror1"], 100))
    assert not folded.needs_training
    for user in range(50):
        folded.remove_user(f"u{user}")
    assert folded.needs_training


def test_filters_apply_before_the_cut(recommender):
    found = recommender.recommend_movies(
        "u0", 4, genres=["western", "No such"], year_from=1990, year_to=1994, exclude=["Western12"]
    )
    assert sorted(movies_of(found)) == ["Western10", "Western11", "Western13", "Western14"]
    assert recommender.recommend_movies("u0", genres=["No such"]) == []
    assert "hit0" not in movies_of(recommender.recommend_for_likes([], 100, year_to=2100))


def test_with_no_likes_the_popular_come_first_and_are_marked(recommender):
    recommender.set_likes("newcomer", [])
    recommender.set_hidden("newcomer", ["hit1"])
    [first] = recommender.recommend_movies("newcomer", 1)
    assert (first.movie, first.basis, first.because) == ("hit0", "popular", [])
    assert recommender.recommend_for_likes(["unknown"]) == recommender.recommend_for_likes([])


def test_a_movie_with_no_likes_is_reached_through_its_genres_and_year(recommender):
    recommender.describe_movie("new", "New", 1999, ["Western"])
    recommender.describe_movie("newer", "Newer", 2030, ["Western"])
    recommender.describe_movie("other", "Other", 2030, ["Comedy"])
    [close] = recommender.find_similar_movies("new", 1)
    assert (close.movie, close.basis, close.because) == ("Western19", "genres", ["new"])
    found = recommender.recommend_for_likes(["Western1"], year_from=2025)
    assert movies_of(found) == ["newer", "other"]


def test_a_movie_that_is_liked_after_training_gets_links_at_once(recommender):
    for user in range(3):
        recommender.set_likes(f"fan{user}", ["part1", "part2"])
    [sequel] = recommender.recommend_for_likes(["part1"], 1)
    assert (sequel.movie, sequel.because, sequel.basis) == ("part2", ["part1"], "likes")
    assert movies_of(recommender.find_similar_movies("part2", 1)) == ["part1"]


def test_somebody_who_likes_only_obscure_films_gets_obscure_ones(monkeypatch):
    monkeypatch.setattr(parts, "HEAD_MOVIES", 40)
    rare = [f"rare{number}" for number in range(5)]
    likes = [(f"u{user}", movie) for user in range(3) for movie in rare] + [("me", "rare0")]
    recommender = Recommender.from_likes(*zip(*three_tastes(), *likes, strict=True))
    found = recommender.recommend_movies("me", 4)
    assert sorted(movies_of(found)) == rare[1:]
    assert {each.basis for each in found} == {"likes"}


def test_similar_movies_are_not_just_the_popular_ones(recommender):
    assert all(
        movie.startswith("Comedy")
        for movie in movies_of(recommender.find_similar_movies("Comedy3", 5))
    )


def test_two_users_are_enough():
    recommender = Recommender.from_likes(["a", "a", "b", "b", "b"], [1, 2, 1, 2, 3])
    [only] = recommender.recommend_movies("a")
    assert (only.movie, sorted(only.because)) == ("3", ["1", "2"])


@pytest.mark.parametrize(
    "likes",
    [
        ([], []),
        (["a"], ["x"]),
        (list(range(2000)), ["x"] * 2000),
        (["a"] * 2000, list(range(2000))),
    ],
)
def test_degenerate_likes_can_be_learned(likes):
    recommender = Recommender.from_likes(*likes)
    assert len(recommender.recommend_for_likes([])) == min(10, len(set(likes[1])))


def test_a_matrix_gives_the_same_answers_as_its_likes():
    matrix = coo_matrix(([5, 1, 2, 4, 0, -1], ([0, 1, 1, 2, 2, 2], [0, 0, 1, 2, 0, 1])))
    named = Recommender.from_matrix(matrix, ["a", "b", "c"], ["x", "y", "z"])
    same = Recommender.from_likes(list("abbc"), list("xxyz"))
    assert named.recommend_movies("a") == same.recommend_movies("a")
    assert movies_of(Recommender.from_matrix(matrix).recommend_movies(0)) == ["1", "2"]
    with pytest.raises(ValueError, match="2 user ids"):
        Recommender.from_matrix(matrix, ["a", "b"])


def test_mistakes_are_named(recommender):
    with pytest.raises(UnknownUserError):
        recommender.recommend_movies("nobody")
    with pytest.raises(UnknownMovieError):
        recommender.find_similar_movies("nothing")
    with pytest.raises(TypeError, match="not one id"):
        recommender.recommend_for_likes("hit0")
    with pytest.raises(TypeError, match="genre"):
        recommender.recommend_movies("u0", genre="Horror")
    with pytest.raises(ValueError, match="year"):
        recommender.describe_movie("hit0", year=-1)
