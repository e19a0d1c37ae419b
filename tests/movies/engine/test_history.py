import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from recommender.movies.engine.history import LIKE, Histories, History

ROW = st.dictionaries(st.integers(0, 7), st.integers(0, 3), max_size=6)


def history(times_by_movie):
    return History.of(list(times_by_movie), LIKE, list(times_by_movie.values()))


@given(st.lists(ROW, max_size=6), st.dictionaries(st.integers(0, 7), ROW), st.randoms())
def test_packing_orders_and_renumbers_each_users_latest_history(rows, changed, random):
    stored = Histories(np.cumsum([0, *map(len, rows)]), History.joined(*map(history, rows)))
    users, renumbered = random.sample(range(9), 6), random.sample(range(-1, 7), 8)
    packed = stored.packed(
        {user: history(row) for user, row in changed.items()}, np.array(users), np.array(renumbered)
    )
    for number, user in enumerate(users):
        row = (dict(enumerate(rows)) | changed).get(user, {})
        expected = sorted((time, renumbered[m]) for m, time in row.items() if renumbered[m] >= 0)
        movies, _, times = packed.of(number)
        assert list(zip(times.tolist(), movies.tolist(), strict=True)) == expected
