"""Opening saved arrays."""

from pathlib import Path

import numpy as np
import pytest

from recommender import Recommender


def test_arrays_that_the_first_release_saved_open_whole():
    with np.load(Path(__file__).with_name("format-2.npz")) as arrays:
        recommender = Recommender.from_arrays(arrays)
    assert sorted(recommender.likes_of("bø")) == ["x", "y", "z"]
    assert recommender.find_similar_user("ann") == ("bø", 2)
    # She had `w` hidden.
    [only] = recommender.recommend_movies("ann")
    assert (only.title, only.year, only.genres) == ("Zoë", 1999, ["crime", "drama"])


def test_arrays_of_an_unknown_format_are_refused_with_the_reason():
    arrays = Recommender.from_likes(["a"], ["x"]).to_arrays()
    with pytest.raises(ValueError, match="in format 99"):
        Recommender.from_arrays(arrays | {"format_version": np.array([99])})
    with pytest.raises(ValueError, match="no format version"):
        Recommender.from_arrays({"weights": np.zeros(3)})
