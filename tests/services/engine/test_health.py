from itertools import groupby

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from recommender.services.engine.health import outcomes


def one_call_at_a_time(calls):
    is_down = False
    for at in range(len(calls)):
        if calls[: at + 1][-2:] == [False] * 2:
            is_down = True
        if calls[: at + 1][-3:] == [True] * 3:
            is_down = False
    end, lapses = 0, []
    for ok, streak in groupby(calls):
        end += (length := len(list(streak)))
        if not ok and end > len(calls) - 40:
            lapses.append(length)
    last_good = max((at for at, ok in enumerate(calls) if ok), default=-np.inf)
    return [is_down, last_good, len(lapses) - (max(lapses, default=0) > 1), min(len(calls), 40)]


streaks = st.lists(st.tuples(st.booleans(), st.integers(1, 14)), min_size=1, max_size=12)
histories = streaks.map(lambda some: [ok for ok, length in some for _ in range(length)])


@given(st.lists(histories, max_size=4))
def test_outcomes_are_those_of_going_through_the_calls_one_by_one(every):
    rows = [(pair, ok, at) for pair, calls in enumerate(every) for at, ok in enumerate(calls)]
    pairs, ok, times = np.array(rows, int).reshape(-1, 3).T
    assert outcomes(pairs, ok > 0, times).tolist() == list(map(one_call_at_a_time, every))
