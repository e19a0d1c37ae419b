"""`Recommender` as a Python user meets it: inputs, errors, saving, threads."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest

from recommender import Recommender, UnknownUserError

USERS = ["ann", "ann", "bob", "bob", "bob", "cat", "dan"]
MOVIES = [1, 2, 1, 2, 3, 1, 9]


@pytest.fixture
def recommender():
    return Recommender.from_likes(USERS, MOVIES)


@pytest.mark.parametrize(
    "column",
    [
        tuple,
        np.array,
        pd.Series,
        pl.Series,
        lambda ids: np.array(ids, object),
        lambda ids: pd.Series(ids, dtype="category"),
        lambda ids: pl.Series(list(map(str, ids)), dtype=pl.Categorical),
        lambda ids: [str(ids[0]), *ids[1:]],
    ],
)
def test_any_kind_of_column_gives_the_same_answers(column):
    recommender = Recommender.from_likes(column(USERS), column(MOVIES))
    assert recommender.find_similar_users("ann") == [("bob", 2), ("cat", 1)]
    assert sorted(recommender.likes_of("bob")) == ["1", "2", "3"]


def test_ids_are_text_and_a_whole_number_stands_for_its_digits():
    recommender = Recommender.from_likes(["007", "7", "8"], ["a", "b", "b"])
    assert recommender.find_similar_user("007") is None
    assert recommender.find_similar_user(np.int64(7)) == ("8", 1)


def test_a_repeated_like_counts_once():
    recommender = Recommender.from_likes(["a", "a", "b"], ["x", "x", "x"])
    assert (recommender.find_similar_user("b"), recommender.total_likes) == (("a", 1), 2)


def test_the_order_of_the_likes_leaves_no_trace(recommender):
    reversed_order = Recommender.from_likes(USERS[::-1], MOVIES[::-1])
    np.testing.assert_equal(reversed_order.to_arrays(), recommender.to_arrays())


@pytest.mark.parametrize(
    ("users", "movies", "cause"),
    [
        (["a"], [1, 2], "1 users but 2 movies"),
        (["a", None], [1, 2], "users has 1 missing"),
        (["a"], [1.5], "not 1.5"),
        ("ab", "xy", "not one id"),
    ],
)
def test_bad_likes_are_refused_with_the_cause(users, movies, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        Recommender.from_likes(users, movies)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ((["a", "a"], ["x"], [0, 1, 1], [0]), "listed twice"),
        ((["a"], ["x"], [0, 2], [0, 0]), "same movie twice"),
        ((["a"], ["x"], [0, 1], [1]), "positions in movie_ids"),
        ((["a"], ["x"], [0, 2], [0]), "indptr"),
    ],
)
def test_bad_rows_are_refused_with_the_cause(rows, cause):
    with pytest.raises(ValueError, match=cause):
        Recommender.from_rows(*rows)


@pytest.mark.parametrize(
    "options", [{"limit": 0}, {"limit": 1001}, {"limit": 2.0}, {"limit": True}, {"metric": "l2"}]
)
def test_a_bad_option_is_named(recommender, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        recommender.find_similar_users("ann", **options)


def test_an_unknown_user_is_an_error_and_a_lone_one_is_not(recommender):
    assert recommender.find_similar_user("dan") is None
    with pytest.raises(UnknownUserError):
        recommender.find_similar_user("eve")


def test_an_empty_recommender_can_be_filled():
    recommender = Recommender.from_arrays(Recommender.from_likes([], []).to_arrays())
    recommender.warm_up()
    recommender.set_likes("a", ["x"])
    recommender.set_likes("b", ["x", "y"])
    assert recommender.find_similar_user("a", "jaccard") == ("b", 0.5)
    assert (recommender.user_count, recommender.movie_count) == (2, 2)


def test_it_opens_from_read_only_memory_maps_and_takes_changes(recommender, tmp_path):
    maps = {}
    for name, array in recommender.to_arrays().items():
        np.save(tmp_path / name, array, allow_pickle=False)
        maps[name] = np.load(tmp_path / f"{name}.npy", mmap_mode="r")
    opened = Recommender.from_arrays(maps)
    opened.set_likes("cat", [1, 2, 3, 4])
    assert opened.find_similar_user("ann") == ("cat", 2)
    assert pickle.loads(pickle.dumps(opened)).find_similar_user("ann") == ("cat", 2)


def test_nothing_of_a_removed_user_or_movie_is_saved(recommender):
    recommender.remove_user("dan")
    recommender.remove_movie("9")
    never_there = Recommender.from_likes(USERS[:-1], MOVIES[:-1])
    np.testing.assert_equal(recommender.to_arrays(), never_there.to_arrays())


def test_threads_may_query_while_another_writes(recommender):
    def progress(number):
        recommender.set_likes(f"new{number}", [9, number + 10])
        return recommender.find_similar_users("ann")

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(progress, range(500)))
    assert answers == [[("bob", 2), ("cat", 1)]] * 500
    assert recommender.like_count("9") == 501


def test_using_it_imports_no_django(request):
    program = """
import sys, recommender
assert "numpy" not in sys.modules
found = recommender.Recommender.from_likes(["a", "b"], ["x", "x"]).find_similar_user("a")
assert found == ("b", 1)
assert not {"django", "celery"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=request.config.rootpath)
