"""Every answer of `Recommender` equals brute force, ties included."""

import math
import os
import random
import subprocess
import sys
from collections import defaultdict
from fractions import Fraction
from functools import cache
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender import Match, Recommender
from recommender.movies.engine.user_knn.index import Layout

METRICS = ["overlap", "cosine", "jaccard"]
# Small blocks, so that a few thousand users reach every path: lists and bitmaps, and
# groups that are never or always read.
LAYOUTS = [
    Layout(largest_block=512, group_budget=0, bitmap_density=2, overlay_bitmaps=0),
    Layout(largest_block=1024, group_budget=1, bitmap_density=0.04, overlay_bitmaps=10),
    Layout(),
]


@cache
def exact_score(metric, shared, mine, theirs):
    """A fraction that orders users as their scores do."""
    return {
        "overlap": Fraction(shared),
        "cosine": Fraction(shared**2, mine * theirs),
        "jaccard": Fraction(shared, mine + theirs - shared),
    }[metric]


def brute_force(likes, user, limit, metric):
    mine = likes[user]
    alike = defaultdict(list)
    for other, theirs in likes.items():
        if other != user and (shared := len(mine & theirs)):
            alike[shared, len(theirs)].append(other)
    scores = {counts: exact_score(metric, counts[0], len(mine), counts[1]) for counts in alike}
    as_float = math.sqrt if metric == "cosine" else float
    best = sorted(alike, key=lambda counts: (scores[counts], counts[1]), reverse=True)[:limit]
    ranked = ((other, counts) for counts in best for other in sorted(alike[counts]))
    return [Match(other, as_float(scores[counts])) for other, counts in islice(ranked, limit)]


def build(likes, layout=LAYOUTS[-1]):
    movies = sorted(set().union(*likes.values()))
    column = {movie: position for position, movie in enumerate(movies)}
    kind = type("LaidOut", (Recommender,), {"layout": layout})
    indptr = np.cumsum([0, *map(len, likes.values())])
    columns = [column[movie] for liked in likes.values() for movie in liked]
    return kind.from_rows(list(likes), movies, indptr, columns)


def some_movies(rng, catalogue):
    """Skewed as real likes are, in both the size of the set and the choice of movies."""
    draws = int(rng.lognormvariate(1.8, 1.2))
    return {f"m{int(catalogue ** rng.random())}" for _ in range(draws)}


def some_user(rng):
    return rng.choice(["", "u", "U", "é", "\uff5e", "😀"]) + str(rng.randrange(500))


def test_the_published_similarity_example():
    recommender = Recommender.from_likes(["a"] * 4 + ["b"] * 9, [3, 5, 7, 11, *range(1, 10)])
    assert recommender.find_similar_user("a") == Match("b", 3)


def test_the_published_search_example():
    recommender = Recommender.from_likes(
        ["U1"] * 3 + ["U2"] * 2 + ["U3"] * 4, [1, 3, 7, 3, 5, 1, 3, 4, 9]
    )
    assert recommender.find_similar_users("U1") == [("U3", 2), ("U2", 1)]
    match = recommender.find_similar_user("U1")
    assert (match.user, match.score, type(match.score)) == ("U3", 2, int)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 2**32),
    layout=st.sampled_from(LAYOUTS),
    users=st.sampled_from([0, 3, 700, 3000]),
    catalogue=st.sampled_from([4, 30, 400]),
    steps=st.lists(
        st.sampled_from(["like", "unlike", "replace", "copy", "delete", "delete movie", "compact"]),
        min_size=3,
        max_size=8,
    ),
)
def test_answers_equal_brute_force_through_any_changes(seed, layout, users, catalogue, steps):
    rng = random.Random(seed)
    likes = {some_user(rng): some_movies(rng, catalogue) for _ in range(users)}
    recommender = build(likes, layout)

    for step in ["nothing", *steps]:
        touched = [some_user(rng) for _ in range(rng.choice([1, 10, 300]))]
        if likes:
            touched += rng.choices(sorted(likes), k=len(touched))
        if step == "compact":
            recommender = recommender.from_arrays(recommender.to_arrays())
        elif step == "delete movie":
            movie = f"m{int(catalogue ** rng.random())}"
            likes = {user: liked - {movie} for user, liked in likes.items()}
            recommender.remove_movie(movie)
            assert recommender.like_count(movie) == 0
        elif step == "delete":
            for user in touched:
                likes.pop(user, None)
                recommender.remove_user(user)
                assert user not in recommender
        elif step != "nothing":
            for user in touched:
                before, drawn = likes.get(user, set()), some_movies(rng, 2 * catalogue)
                likes[user] = {
                    "like": before | drawn,
                    "unlike": before - drawn,
                    "replace": drawn,
                    "copy": likes.get(touched[-1], drawn),
                }[step]
                recommender.set_likes(user, sorted(likes[user]))

        assert recommender.user_count == len(likes)
        assert recommender.total_likes == sum(map(len, likes.values()))
        assert recommender.like_count("m2") == sum("m2" in liked for liked in likes.values())
        largest = sorted(likes, key=lambda user: len(likes[user]))[-1:]
        for user in likes.keys() & {*touched[:2], *touched[-2:], *largest}:
            assert set(recommender.likes_of(user)) == likes[user]
            for metric in METRICS:
                expected = brute_force(likes, user, 100, metric)
                assert recommender.find_similar_user(user, metric) == next(iter(expected), None)
                for limit in (1, 2, 10, 100):
                    assert recommender.find_similar_users(user, limit, metric) == expected[:limit]


@pytest.mark.parametrize("metric", METRICS)
def test_the_default_layout_is_exact_across_several_blocks(metric):
    rng = random.Random(1)
    likes = {f"u{number}": some_movies(rng, 3000) for number in range(9000)}
    recommender = build(likes)
    by_size = sorted(likes, key=lambda user: len(likes[user]))
    for user in by_size[::-900]:
        expected = brute_force(likes, user, 10, metric)
        assert recommender.find_similar_users(user, 10, metric) == expected
        assert recommender.find_similar_users(user, 1, metric) == expected[:1]


def test_cosines_that_are_equal_tie_although_their_usual_floats_differ():
    assert 1 / math.sqrt(3 * 1) != 3 / math.sqrt(3 * 9)
    likes = {"me": set("abc"), "one": set("a"), "nine": set("abcdefghi")}
    first, second = build(likes).find_similar_users("me", metric="cosine")
    assert (first.user, second.user, first.score) == ("nine", "one", second.score)


def test_a_small_user_in_a_group_beats_all_the_large_ones():
    likes = {
        f"large{number}": {"hit", *(f"m{number + step}" for step in range(9))}
        for number in range(600)
    }
    likes |= {f"small{number}": {"hit", f"rare{number}"} for number in range(2000)}
    likes["me"] = {"hit", "rare1500", "rare3000"}
    recommender = build(likes)
    assert recommender.find_similar_users("me", 2) == [("small1500", 2), ("large0", 1)]
    recommender.remove_user("small1500")
    assert recommender.find_similar_user("me") == ("large0", 1)


def test_counts_do_not_overflow_for_users_who_like_everything():
    everything = {f"m{number}" for number in range(33_000)}
    recommender = build({"a": everything, "b": everything, "c": {"m1"}})
    assert recommender.find_similar_users("a") == [("b", 33_000), ("c", 1)]


@pytest.mark.slow
def test_answers_are_exact_on_a_processor_with_no_wide_vectors(tmp_path):
    plain = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    command = [sys.executable, "-m", "pytest", __file__, "-k", "brute_force or several_blocks"]
    done = subprocess.run(command, env=os.environ | plain, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert any(tmp_path.rglob("nearest.search*"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_counts_grow_digits_as_users_share_hundreds_of_movies(layout):
    rng = random.Random(0)
    likes = {
        f"u{user}": {f"m{movie}" for movie in rng.sample(range(700), int(600 ** rng.random()))}
        for user in range(1200)
    }
    recommender = build(likes, layout)
    for user in rng.sample(sorted(likes), 20):
        likes[user] = likes[user] | {"m0"}
        recommender.set_likes(user, likes[user])
    for user in sorted(likes, key=lambda each: len(likes[each]))[::-100]:
        for metric in METRICS:
            found = recommender.find_similar_users(user, 5, metric)
            assert found == brute_force(likes, user, 5, metric)
