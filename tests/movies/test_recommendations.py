"""What `Recommender` recommends, and why."""

import csv
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_matrix, csr_array

from recommender import Recommender, UnknownMovieError, UnknownUserError
from recommender.movies.engine.item_model import training
from recommender.movies.engine.item_model.cooccurrence import Pairs, gram_matrix
from recommender.movies.engine.item_model.links import Model, Penalty
from recommender.movies.engine.item_model.tilt import factor
from recommender.movies.engine.item_model.weights import ease_rows, invert
from recommender.movies.operations import evaluation

TUNED_EASE = 0.264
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


def test_the_weights_are_each_movies_ridge_regression_on_the_others():
    likes = np.random.default_rng(0).random((80, 12)) < 0.3
    pairs, chosen = Pairs.from_matrix(csr_array(likes)), Penalty(ridge=3, dropout=0.5)
    weights = ease_rows(invert(gram_matrix(pairs, 12), chosen), 0, 12)
    scaled = likes * np.sqrt(pairs.user_weights)[:, None]
    for movie in range(12):
        others = np.delete(scaled, movie, axis=1)
        penalty = np.diag(chosen.of((others**2).sum(axis=0)))
        expected = np.linalg.solve(others.T @ others + penalty, others.T @ scaled[:, movie])
        np.testing.assert_allclose(np.delete(weights[:, movie], movie), expected, atol=1e-5)


@settings(max_examples=60)
@given(seed=st.integers(0, 2**32), limit=st.integers(1, 70), slope=st.sampled_from([0, 0.1]))
def test_scores_and_reasons_equal_the_sum_of_the_links(arrays, seed, limit, slope):
    tilt = np.array([[1, 0], [-1, 2], [0.5, 0]], np.float32) * np.float32(slope)
    recommender = Recommender.from_arrays(arrays | {"model_tilt": tilt.ravel()})
    ids = movies_of(recommender.recommend_for_likes([], 100))
    links = csr_array(Model.from_arrays(arrays).links[::-1], (len(ids), len(ids))).toarray()
    rng = np.random.default_rng(seed)
    liked, excluded = (rng.permutation(len(ids))[: rng.integers(1, 9)] for _ in range(2))

    features = Model.from_arrays(arrays).features
    user = [1, np.log(len(liked)), features[0, liked].mean()]
    expected = links[liked].sum(axis=0) * factor(user @ tilt @ features)
    expected[liked] = expected[excluded] = 0

    found = recommender.recommend_for_likes(
        [ids[movie] for movie in liked], limit, exclude=[ids[movie] for movie in excluded]
    )
    linked = [each for each in found if each.basis == "likes"]
    best = np.sort(expected[expected > 0])[::-1][:limit]
    assert [each.score for each in linked] == pytest.approx(best, abs=1e-5)
    for each in linked:
        column = links[:, ids.index(each.movie)]
        assert each.score == pytest.approx(expected[ids.index(each.movie)], abs=1e-5)
        shares = sorted((share for share in column[liked] if share > 0), reverse=True)
        assert [column[ids.index(like)] for like in each.because] == shares[:3]
    assert len(set(movies_of(found))) == min(limit, len(ids) - len({*liked, *excluded}))
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)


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
    monkeypatch.setattr(training, "HEAD_MOVIES", 40)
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


def test_the_scores_follow_their_definitions():
    hidden = csr_array(np.array([[0, 1, 1, 0], [1, 0, 0, 0]], bool))
    scores = evaluation.score(lambda user: [[3, 1], [3]][user], np.arange(2), hidden)
    second = 1 / np.log2(3)
    assert scores == pytest.approx((2, second / (1 + second) / 2, 0.25, 0.5))


def test_the_time_split_hides_only_what_came_later():
    likes = csr_array(np.ones((2, 5), bool))
    known, hidden = evaluation.time_split(likes, np.array([3, 9, 1, 2, 4, 7, 7, 7, 7, 7]))
    assert (list(zip(*hidden.nonzero(), strict=True)), known.nnz) == ([(0, 1)], 9)


def test_it_beats_tuned_ease_on_movielens(datasets):
    def matrix(name):
        with (datasets / "movies" / name).open() as lines:
            users, movies = np.array(list(csv.reader(lines))[1:], int).T
        return csr_array((np.ones(len(users), bool), (users, movies)), (700, 200_000))

    known, hidden = matrix("small_train.csv"), matrix("small_test.csv")
    _, model = next(evaluation.methods(known))
    assert evaluation.score(model, evaluation.judged_users(known, hidden), hidden).ndcg > TUNED_EASE
