"""A caller as they are now, and what follows from that for each metric and method."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from recommender.services.constants import METRICS
from recommender.services.engine.data import CallerRow
from recommender.services.engine.geography.method import Standpoint
from recommender.services.engine.history import TIME, VALUE, PairSummaries, own_estimates, trust
from recommender.services.engine.scorers import Scorer
from recommender.services.serving.trained import TrainedModel
from recsite.ml.bundles import Array

OWN = "own"
# With less trust than this, a caller's figure no longer describes them to the method.
_LEAST_TRUST = 0.5


@dataclass(frozen=True)
class CallerProfile:
    """A change makes a new one, so what was derived from it can be kept."""

    groups: Array
    position: Array
    pairs: PairSummaries
    place: str = ""  # whose outages are theirs too
    outlooks: dict[tuple[str, str], Outlook] = field(default_factory=dict)

    def outlook(self, trained: TrainedModel, metric: str, method: str) -> Outlook:
        if (metric, method) not in self.outlooks:
            self.outlooks[metric, method] = Outlook(trained, self, metric, method)
        return self.outlooks[metric, method]


class Outlook:
    """`services`, `estimates` and `bases` follow the caller's own figures, by rising service."""

    def __init__(
        self, trained: TrainedModel, profile: CallerProfile, metric: str, method: str
    ) -> None:
        column, self.model, self._method = METRICS.index(metric), trained.model(metric), method
        self.geography = trained.geography(metric)
        self.is_placed = self.geography is not None and not np.isnan(profile.position[0])
        figures = profile.pairs.figures[:, column]
        has_figure = ~np.isnan(figures[:, VALUE])
        self.services, figures = profile.pairs.services[has_figure].astype(int), figures[has_figure]
        self.estimates = own_estimates(figures, trained.jitters[column])
        self.bases = np.full(len(figures), OWN, object)

        # The row past the last is that of a service that the snapshot does not know.
        newest = trained.newest[column].take(self.services, mode="clip")
        trusts = trust(figures[:, TIME], newest)
        telling = ~np.isnan(newest) & (trusts >= _LEAST_TRUST)
        groups = profile.groups
        self._row = CallerRow(
            self.model.regionknn.regions.placed(groups) if self.model else groups,
            profile.position,
            self.services[telling].astype(np.int32),
            figures[telling, VALUE],
        )
        if len(stale := np.flatnonzero(trusts < 1)):
            self._fade(stale, trusts[stale])

    @cached_property
    def scorer(self) -> Scorer:
        assert self.model
        return self.model.scorer(self._row, self._method)

    @cached_property
    def standpoint(self) -> Standpoint:
        assert self.geography
        return self.geography.standpoint(self._row)

    def _fade(self, rows: Array, trusts: Array) -> None:
        """Move old figures towards what others see now."""
        assert self.model
        scorer, services = self.model.scorer_of_the_present(self._row), self.services[rows]
        kept = trusts[:, None]
        self.estimates[rows] = self.estimates[rows] ** kept * scorer.estimates(services) ** (
            1 - kept
        )
        self.bases[rows] = np.where(trusts >= _LEAST_TRUST, OWN, scorer.bases(services))
