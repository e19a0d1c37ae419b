"""Each fast path of the item model, beside a plain way to the same result."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.sparse import csr_array

from recommender.movies.engine.history import DISLIKE, LIKE, SEEN, Histories, History
from recommender.movies.engine.item_model import ease, fitting, parts
from recommender.movies.engine.item_model.activity import Activity
from recommender.movies.engine.item_model.blend import CONTENT, ORDER, PARTS, TOGETHER, Blend
from recommender.movies.engine.item_model.cooccurrence import Pairs, gram_matrix
from recommender.movies.engine.item_model.features import ItemFeatures
from recommender.movies.engine.item_model.model import Model
from recommender.movies.engine.item_model.priors import LivePriors, Priors, movie_signals
from recommender.movies.engine.item_model.ranker import Ranker
from recommender.movies.engine.item_model.shortlists import Shortlist, shortlists
from recommender.movies.engine.item_model.splits import time_split
from recsite.ml.arrays import frozen

MOVIES, USERS = 600, 150
DAY = 86_400
UNDATED = np.zeros(1)
BLEND = Blend(sharpness=np.array([1.0, 3]), prior=np.linspace(0.8, -0.2, 16))


def random_history(rng, size):
    shares = 1 / np.arange(5, MOVIES + 5)
    movies = rng.choice(MOVIES, size, replace=False, p=shares / shares.sum())
    kinds = rng.choice([LIKE, LIKE, SEEN, DISLIKE], size)
    return History.of(movies, kinds, rng.integers(1, 200, size) * 3600).in_order()


@pytest.fixture(scope="module")
def histories():
    rng = np.random.default_rng(0)
    rows = [random_history(rng, rng.integers(1, 70)) for _ in range(USERS)]
    return Histories(np.cumsum([0, *(len(row.movies) for row in rows)]), History.joined(*rows))


@pytest.fixture(scope="module")
def features():
    rng = np.random.default_rng(1)
    years = rng.integers(1950, 2020, MOVIES) * (rng.random(MOVIES) < 0.8)
    return ItemFeatures.from_pairs(*np.nonzero(rng.random((MOVIES, 30)) < 0.07), years)


@pytest.fixture(scope="module")
def learned(histories):
    return parts.Parts.learn(histories, MOVIES, UNDATED)


@pytest.fixture(scope="module")
def tables(learned):
    return learned.tables(BLEND)


def test_ease_is_each_movies_ridge_regression_on_the_others():
    likes = np.random.default_rng(0).random((80, 12)) < 0.3
    matrix, user_weights = csr_array(likes), np.linspace(0.5, 2, 80)
    [[weights, *_]] = ease.dense_parts(
        gram_matrix(Pairs.of(matrix, matrix.tocsc(), user_weights), 12)
    )
    scaled = likes * np.sqrt(user_weights)[:, None]
    for movie in range(12):
        others = np.delete(scaled, movie, axis=1)
        penalty = np.diag(ease.RIDGE + ease.DROPOUT * (others**2).sum(axis=0))
        expected = np.linalg.solve(others.T @ others + penalty, others.T @ scaled[:, movie])
        np.testing.assert_allclose(np.delete(weights[:, movie], movie), expected, atol=1e-5)


def test_order_counts_each_pair_by_the_gap_between_its_events(histories, learned):
    counts = np.zeros((2, MOVIES, MOVIES))
    for movies, kinds, _ in map(histories.of, range(USERS)):
        for gap, weight in enumerate(parts.GAP_WEIGHTS, 1):
            counts[0, movies[:-gap], movies[gap:]] += weight * parts.TARGET_WEIGHTS[kinds[gap:]]
            counts[1, movies[gap:], movies[:-gap]] += weight * parts.TARGET_WEIGHTS[kinds[:-gap]]
    events = np.bincount(histories.events.movies, minlength=MOVIES) + 10
    counts **= parts.COUNT_POWER
    expected = counts / events[:, None] ** parts.SOURCE_POWER / events**parts.TARGET_POWER
    found = np.array([matrix.toarray() for matrix in learned.matrices[-2:]])
    np.testing.assert_allclose(found / found.max(), expected / expected.max(), atol=1e-5)


def test_a_viewing_pairs_movies_as_a_like_does_and_a_dislike_does_not(histories, learned):
    def ease_if(old, new):
        kinds = np.where(histories.events.kinds == old, np.int8(new), histories.events.kinds)
        changed = histories._replace(events=histories.events._replace(kinds=kinds))
        return parts.Parts.learn(changed, MOVIES, UNDATED).matrices[0].toarray()

    assert np.array_equal(ease_if(SEEN, LIKE), learned.matrices[0].toarray())
    assert not np.allclose(ease_if(DISLIKE, LIKE), learned.matrices[0].toarray())


def test_an_old_dislike_counts_for_a_fifth_of_a_new_one(tables, features):
    ranker, everything = Ranker(*tables, features), frozen(np.ones(MOVIES, np.bool_))
    priors = Priors.plain(-np.arange(MOVIES))

    def closeness(disliked_at):
        likes = History.of(np.arange(400, 600), LIKE, np.arange(200))
        history = History.joined(likes, History.of([0], DISLIKE, disliked_at)).in_order()
        ranker.rank(ranker.query(history), priors, *[history.movies] * 2, everything, 100, False)
        return ranker.work.listed_closeness.max()

    assert closeness(-1) == pytest.approx(closeness(200) / 5, rel=0.01)
    assert closeness(200) > 0.5


@pytest.mark.parametrize(("events_a_day", "leader"), [(2, 0), (2000, 1)])
def test_last_week_decides_the_trend_only_where_today_is_quiet(events_a_day, leader):
    last_week = History.of([0] * 20 * events_a_day, LIKE, 3 * DAY)
    today = History.of([1] * events_a_day, LIKE, 10 * DAY)
    assert Activity.of(History.joined(last_week, today), 2, UNDATED).trend().argmax() == leader


def test_priors_that_follow_writes_equal_those_worked_out_anew(
    histories, learned, tables, features
):
    rng, events = np.random.default_rng(0), History.joined(*[histories.events] * 50)
    activity = Activity.of(events, MOVIES, UNDATED)
    model = Model(*tables, learned.fans_activity, activity.likes, activity.events, activity, None)
    live, norms = LivePriors(model, features.years), set()
    for time in activity.now + np.arange(60) * 5:
        added = History.of(rng.integers(MOVIES, size=1), rng.choice([LIKE, SEEN, DISLIKE]), time)
        activity = activity.after(added, events.at(rng.integers(len(events.movies), size=1)))
        norms.add(activity.norms())
        anew = LivePriors(model, features.years).at(activity)
        for found, expected in zip(live.at(activity), anew, strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-5)
    assert 1 < len(norms) < 30


@settings(max_examples=40)
@given(seed=st.integers(0, 2**32), size=st.integers(0, 80), limit=st.integers(1, 120))
def test_the_kernel_ranks_as_scoring_every_movie_would(tables, features, seed, size, limit):
    rng, (together, order, blend) = np.random.default_rng(seed), tables
    history = random_history(rng, size)
    history = history.at(history.kinds != DISLIKE)
    allowed, excluded = rng.random(MOVIES) < 0.8, rng.integers(MOVIES, size=5, dtype=np.int32)
    priors = Priors.of(blend, rng.normal(np.linspace(2, -2, MOVIES), 0.3, (8, MOVIES)))
    ranker = Ranker(together, order, blend, features)
    query = ranker.query(history)
    count = ranker.rank(query, priors, history.movies, excluded, frozen(allowed), limit, True)

    years = features.years[history.movies[-20:]]
    gaps = (features.years - years[years > 0].mean()) / 10 if years.any() else 1
    era = 0.5 + 0.5 / (1 + np.where(features.years > 0, gaps, 1) ** 2)
    shares = np.zeros((len(history.movies), MOVIES))
    for share, movie, factors in zip(shares, history.movies, query.factors.T, strict=True):
        share += factors[CONTENT] * features.similarity(movie, np.arange(MOVIES)) * era
        for table, source in (together, TOGETHER), (order, ORDER):
            others, weights = table.row(movie)
            share[others] += factors[source] * weights
    lift, smallest, largest = priors.values
    scores = query.sharpness * np.log1p((shares.sum(axis=0) * lift).clip(0))
    scores += smallest + query.size * (largest - smallest)
    allowed[history.movies] = allowed[excluded] = False

    listed = ranker.work.movies[:count]
    assert allowed[listed].all()
    np.testing.assert_allclose(ranker.work.scores[:count], scores[listed], atol=1e-3)
    np.testing.assert_allclose(scores[listed], np.sort(scores[allowed])[::-1][:limit], atol=1e-3)
    for movie, reason in zip(listed, ranker.work.reasons[:count, 0], strict=True):
        if reason >= 0:
            given_by_reason = shares[history.movies == reason, movie]
            assert given_by_reason == pytest.approx(shares[:, movie].max(), abs=1e-4)


@pytest.fixture(scope="module")
def split(histories):
    return time_split(histories, MOVIES, UNDATED)


@pytest.fixture(scope="module")
def lists(split, learned, features):
    found = list(shortlists(split, learned, BLEND, features, 0.1))
    return Shortlist(*map(np.array, zip(*found, strict=True)))


def test_nothing_that_is_asked_for_was_known(split):
    last_known = split.known.events.times.max()
    assert split.wanted_count > 100
    assert split.moments[0].activity.now == last_known
    for _, questions in split.moments:
        assert not any(np.isin(wanted, history.movies).any() for history, wanted in questions)


def test_the_fit_scores_a_shortlist_as_the_kernel_does(split, learned, tables, features, lists):
    (activity, questions), ranker = split.moments[0], Ranker(*tables, features)
    signals = movie_signals(activity, activity.norms(), learned.fans_activity, features.years)
    priors = Priors.of(BLEND, signals)
    for history, wanted in questions:
        arguments = history.movies, history.movies, np.ones(MOVIES, np.bool_), 100, False
        ranker.rank(ranker.query(history), priors, *arguments)
        if np.isin(wanted, ranker.work.movies[:100]).any():
            break
    scores, _ = fitting.scored(lists, BLEND)
    assert lists.evidence.shape[2] == len(PARTS) + 1
    np.testing.assert_allclose(scores[0], ranker.work.scores[:100], atol=1e-3)


def test_the_fits_gradient_is_that_of_its_scores(lists):
    errors = np.random.default_rng(0).normal(size=lists.hits.shape).astype(np.float32)

    def total(numbers):
        return (fitting.scored(lists, fitting.as_blend(numbers))[0] * errors).sum(dtype=float)

    found = np.hstack(fitting.scored(lists, BLEND)[1](errors))
    expected = approx_fprime(fitting.as_numbers(BLEND), total, 1e-3)
    np.testing.assert_allclose(found, expected, rtol=0.02, atol=0.2)


def test_a_users_pairs_are_counted_among_their_latest_likes_only(monkeypatch):
    monkeypatch.setattr(parts, "LONGEST_HISTORY", 30)
    everything = Histories.undated(np.array([0, MOVIES]), np.arange(MOVIES), LIKE)
    tail = parts.Parts.learn(everything, MOVIES, UNDATED).matrices[list(PARTS).index("tail")]
    assert (tail.nnz, tail.nonzero()[0].min()) == (30 * 29, MOVIES - 30)
