"""Which movies have which labels, such as genres or tags. Sparse both ways, and live."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from recsite.ml.bundles import Array, ArrayBundle


def label_key(name: str) -> str:
    """A label as it is compared."""
    return name.strip().casefold()


@dataclass(frozen=True)
class LabelIndex(ArrayBundle):
    names: Array  # a JSON list, by label
    movie_starts: Array  # (movies + 1,), into `labels`
    labels: Array
    label_starts: Array  # (labels + 1,), into `movies`
    movies: Array

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]]) -> LabelIndex:
        """Movie i has the distinct labels `rows[i]`. Each label takes its commonest spelling."""
        uses = Counter(chain.from_iterable(rows))
        numbers: dict[str, int] = {}
        by_spelling: dict[str, int] = {}
        names: list[str] = []
        for name in sorted(uses, key=lambda name: (-uses[name], name)):
            by_spelling[name] = numbers.setdefault(label_key(name), len(numbers))
            if len(numbers) > len(names):
                names.append(name)
        labels = np.fromiter(map(by_spelling.__getitem__, chain.from_iterable(rows)), np.int32)
        sizes = np.fromiter(map(len, rows), np.int64)
        owners = np.arange(len(rows), dtype=np.int32).repeat(sizes)
        return cls(
            np.frombuffer(json.dumps(names).encode(), np.uint8),
            np.r_[0, sizes.cumsum()],
            labels,
            np.r_[0, np.bincount(labels, minlength=len(names)).cumsum()],
            owners[labels.argsort(kind="stable")],
        )


class Labels:
    """An index, and the movies whose labels have been set since. Labels and movies are numbers."""

    def __init__(self, index: LabelIndex) -> None:
        self.index = index
        self._changed: dict[int, np.ndarray] = {}
        self._gained: defaultdict[int, set[int]] = defaultdict(set)
        self._is_current = np.ones(len(index.movie_starts) - 1, np.bool_)

    @cached_property
    def names(self) -> list[str]:
        return json.loads(self.index.names.tobytes())

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {label_key(name): label for label, name in enumerate(self.names)}

    def find(self, name: str) -> int | None:
        return self._numbers.get(label_key(name))

    def of(self, movie: int) -> np.ndarray:
        if movie in self._changed:
            return self._changed[movie]
        return _row(self.index.movie_starts, self.index.labels, movie)

    def movies_with(self, label: int) -> np.ndarray:
        indexed = _row(self.index.label_starts, self.index.movies, label)
        if not self._changed:
            return indexed
        gained = np.fromiter(self._gained.get(label, ()), np.int32)
        return np.concatenate([indexed[self._is_current[indexed]], gained])

    def sizes(self, movie_count: int) -> np.ndarray:
        """How many labels each movie has."""
        sizes = np.zeros(movie_count, np.int64)
        sizes[: len(self._is_current)] = np.diff(self.index.movie_starts)
        sizes[list(self._changed)] = list(map(len, self._changed.values()))
        return sizes

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Each use of a label: the movies, and the labels."""
        sizes = np.diff(self.index.movie_starts)
        current = self._is_current.repeat(sizes)
        changed = np.array(list(self._changed), int).repeat(list(map(len, self._changed.values())))
        return (
            np.concatenate([np.arange(len(sizes)).repeat(sizes)[current], changed]),
            np.concatenate([self.index.labels[current], *self._changed.values()]),
        )

    def counts(self, counted: np.ndarray) -> np.ndarray:
        """For each label, how many movies have it among those whose flag is set."""
        indexed = counted[: len(self._is_current)] & self._is_current
        labels = [self.index.labels[indexed.repeat(np.diff(self.index.movie_starts))]]
        labels += [row for movie, row in self._changed.items() if counted[movie]]
        return np.bincount(np.concatenate(labels), minlength=len(self.names))

    def set(self, movie: int, names: Iterable[str]) -> None:
        labels = list(map(self._add, names))
        for label in self.of(movie).tolist():
            self._gained[label].discard(movie)
        for label in labels:
            self._gained[label].add(movie)
        self._changed[movie] = np.array(labels, np.int32)
        self._is_current[movie : movie + 1] = False

    def _add(self, name: str) -> int:
        label = self._numbers.setdefault(label_key(name), len(self.names))
        if label == len(self.names):
            self.names.append(name)
        return label


def _row(starts: np.ndarray, values: np.ndarray, row: int) -> np.ndarray:
    return values[starts[row] : starts[row + 1]] if row + 1 < len(starts) else values[:0]
