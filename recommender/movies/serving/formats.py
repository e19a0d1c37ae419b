"""Opens saved arrays of the formats that this version knows."""

import json
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from recommender.movies.engine.history import EXCLUDED, LIKE, Histories
from recommender.movies.engine.user_knn.index import Layout
from recommender.movies.serving.contents import FORMAT_VERSION, Contents
from recommender.movies.serving.details import checked_details

# Format 2 held no version, and is known by this array.
ONLY_IN_FORMAT_2 = "crowd_starts"


def in_current_format(arrays: Mapping[str, np.ndarray], layout: Layout) -> Mapping[str, np.ndarray]:
    """The kernels check no bounds, so arrays of an unknown format must not reach them."""
    if "format_version" not in arrays:
        if ONLY_IN_FORMAT_2 in arrays:
            return _from_format_2(arrays).pack(layout)
        raise ValueError("These arrays have no format version, so `to_arrays` did not give them.")
    version = np.asarray(arrays["format_version"]).ravel().tolist()
    if version != [FORMAT_VERSION]:
        raise ValueError(
            f"These arrays are in format {', '.join(map(str, version))}, and this version of"
            f" Recsite reads formats 2 and {FORMAT_VERSION}. Open them with the version that"
            " saved them, or build the recommender again from its likes."
        )
    return arrays


def _from_format_2(arrays: Mapping[str, np.ndarray]) -> Contents:
    """Everything but the model, which the first recommendation learns again."""
    user_ids, movie_ids = _ids(arrays, "user"), _ids(arrays, "movie")
    text, genres = arrays["movie_titles"].tobytes(), json.loads(arrays["movie_genres"].tobytes())
    titles = [text[start:end].decode() for start, end in pairwise(arrays["movie_title_starts"])]
    columns = titles, arrays["movie_years"].tolist(), arrays["movie_kinds"].tolist()
    details = [
        checked_details(title, year or None, genres[kind])
        for title, year, kind in zip(*columns, strict=True)
    ]
    likes = Histories.undated(arrays["row_starts"], arrays["rows"], LIKE)
    excluded = Histories.undated(arrays["hidden_starts"], arrays["hidden_movies"], EXCLUDED)
    return Contents.of(user_ids, movie_ids, details, likes.with_others(excluded, len(movie_ids)))


def _ids(arrays: Mapping[str, np.ndarray], prefix: str) -> list[str]:
    text, spans = arrays[f"{prefix}_records"].tobytes(), arrays[f"{prefix}_spans"].reshape(-1, 2)
    return [text[start:end].decode() for start, end in spans.tolist()]
