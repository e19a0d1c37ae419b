import numpy as np
import pytest

from benchmarks.movies_data import fixed_split
from recommender.movies.engine.history import LIKE, SEEN, Histories, History
from recommender.movies.operations import evaluation


def test_the_scores_follow_their_definitions():
    held_out = Histories.undated(np.array([0, 2, 3]), np.array([1, 2, 0]), LIKE)
    scores = evaluation.score(lambda user: [[3, 1], [3]][user], np.arange(2), held_out, 4)
    second = 1 / np.log2(3)
    assert scores == pytest.approx((2, second / (1 + second) / 2, 0.25, 0.5))


def test_the_time_split_cuts_by_the_calendar_and_asks_only_for_likes():
    kinds = np.where(np.arange(20) == 19, SEEN, LIKE)
    times = [*range(1, 10), 50, *range(11, 20), 60]
    histories = Histories(np.array([0, 10, 20]), History.of(np.arange(20), kinds, times))
    known, held_out = evaluation.time_split(histories)
    assert (known.events.times.max(), held_out.events.movies.tolist()) == (19, [9])


def test_likes_of_one_import_have_no_time_split():
    histories = Histories(np.array([0, 10, 20]), History.of(np.arange(20), LIKE, 1e9))
    assert not len(evaluation.time_split(histories).judged_users())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["small", "next/tweets", "next/small"])
def test_it_beats_every_baseline_on_a_split_of_real_training_likes(datasets, name):
    (histories, _), details = fixed_split(name)
    split = (evaluation.random_split if name == "small" else evaluation.time_split)(histories)
    ours, *baselines = (
        evaluation.score(method, split.judged_users(), split.held_out, len(details)).ndcg
        for _, method in evaluation.methods(split.known, details)
    )
    assert ours > max(baselines)
