"""What every algorithm must do, whichever recommender it belongs to."""

from statistics import fmean

import pytest

from recsite.core.snapshots import array_file
from tests.contract.algorithms import ALGORITHMS, ASKERS, GROUPS, NOBODY

ASKED = range(40)


@pytest.fixture(scope="module", params=ALGORITHMS, ids=repr)
def algorithm(request):
    return request.param


@pytest.fixture(scope="module")
def model(algorithm):
    return algorithm.learn(ASKERS)


def through_a_snapshot(algorithm, model, path):
    description = array_file.write(path, algorithm.save(model))
    return algorithm.load(array_file.MappedArrays(path, description).arrays)


def test_the_best_answers_are_right_far_more_often_than_chance(algorithm, model):
    is_right = [
        (item - asker) % GROUPS == 0 for asker in ASKED for item in algorithm.ask(model, asker, 3)
    ]
    assert len(is_right) == 3 * len(ASKED)
    assert fmean(is_right) > 0.85


def test_a_short_list_is_the_start_of_a_long_one_which_repeats_nothing(algorithm, model):
    for asker in ASKED[:8]:
        long = algorithm.ask(model, asker, 10)
        assert algorithm.ask(model, asker, 3) == long[:3]
        assert 3 < len(set(long)) == len(long) <= 10


def test_a_snapshot_gives_the_same_answers(algorithm, model, tmp_path):
    loaded = through_a_snapshot(algorithm, model, tmp_path / "snapshot")
    for asker in ASKED[:8]:
        assert algorithm.ask(loaded, asker, 10) == algorithm.ask(model, asker, 10)


def test_a_stranger_gets_a_full_list_or_none(algorithm, model, tmp_path):
    own_copy = through_a_snapshot(algorithm, model, tmp_path / "snapshot")
    assert len(set(algorithm.ask(own_copy, NOBODY, 5))) == 5 * algorithm.answers_strangers


def test_empty_input_gives_empty_answers_and_can_be_saved(algorithm, tmp_path):
    empty = algorithm.learn(0)
    loaded = through_a_snapshot(algorithm, empty, tmp_path / "snapshot")
    assert algorithm.ask(empty, NOBODY, 5) == algorithm.ask(loaded, NOBODY, 5) == []
