import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.services.engine.grouping import group, least
from recommender.services.engine.history import VALUE, PairSummaries, own_estimates
from tests.services.worlds import DAY, calls


def pair(*timed_values):
    remembered = calls([(0, 0, *each) for each in timed_values]).remembered()
    return PairSummaries.summarise(remembered, np.array([len(timed_values)]))


def value(*timed_values):
    return pair(*timed_values).figures[0, 0, VALUE]


def run(seconds, count, start=0):
    return [(seconds, start + minute * 60) for minute in range(count)]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 50)), min_size=1))
def test_equal_weights_give_the_ordinary_median(rows):
    keys, values = np.array(rows).T
    expected = [np.median(values[keys == key]) for key in np.unique(keys)]
    assert group(keys, values, np.full(len(keys), 0.1)).medians.tolist() == expected


@given(st.lists(st.integers(0, 4)), st.integers(1, 6))
def test_the_earlier_of_equal_costs_is_taken(costs, count):
    expected = sorted(sorted(range(len(costs)), key=costs.__getitem__)[:count])
    assert least(np.array(costs), count).tolist() == expected


def test_one_call_is_its_own_value():
    assert value((0.245, 0)) == 0.245


def test_five_slow_calls_outweigh_any_number_of_fast_ones_before():
    assert value(*run(0.1, 500), *run(2.0, 5, start=DAY / 2)) > 1.5


def test_one_freak_call_counts_but_does_not_rule():
    assert 0.1 < value(*run(0.1, 20), (30.0, 3_600)) < 0.11


def test_one_call_outweighs_those_of_months_ago():
    assert value(*run(0.1, 50), (2.0, 90 * DAY)) == pytest.approx(2.0, rel=0.01)


def test_the_order_of_calls_at_one_time_does_not_matter():
    together = [(seconds, 0) for seconds in (0.1, 0.2, 0.9, 3.0, np.nan)]
    assert value(*together) == pytest.approx(value(*together[::-1]))
    assert pair(*together).availability == pytest.approx([0.8])


def test_a_failure_is_no_response_time():
    summary = pair((np.nan, 0), (np.nan, 1))
    assert summary.availability.tolist() == [0]
    assert not len(summary.cells(0))


@pytest.mark.parametrize("count", [1, 3, 10, 60])
def test_a_callers_own_interval_covers_about_nine_calls_in_ten(count):
    random = np.random.default_rng(0)
    seen = calls([(0, s, random.lognormal(0, 0.3), t) for s in range(400) for t in range(count)])
    elsewhere = calls([(0, 0, random.lognormal(0, 0.3), t) for t in range(2_000)])
    pairs = PairSummaries.summarise(seen.remembered(), np.full(400, count))
    _, low, high = own_estimates(pairs.figures[:, 0], elsewhere.jitter(0)).T
    later = random.lognormal(0, 0.3, (50, 400))
    assert 0.85 < np.mean((low <= later) & (later <= high)) < 0.96


def test_a_pair_measured_long_before_the_others_weighs_little():
    remembered = calls([(0, 0, 1, 0), (1, 0, 1, 14 * DAY), (2, 1, 1, 0)]).remembered()
    assert PairSummaries.summarise(remembered, np.ones(3)).cells(0).weights.tolist() == [0.25, 1, 1]
