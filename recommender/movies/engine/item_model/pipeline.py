"""The live model: it follows changes, and answers with ranked lists. Movies are numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from recommender.movies.constants import BASES
from recommender.movies.engine.history import History
from recommender.movies.engine.item_model.blend import AGAINST
from recommender.movies.engine.item_model.features import ItemFeatures
from recommender.movies.engine.item_model.fresh import FreshWeights
from recommender.movies.engine.item_model.model import Model
from recommender.movies.engine.item_model.priors import LivePriors, Priors
from recommender.movies.engine.item_model.ranker import Ranker
from recommender.movies.engine.item_model.scoring import Query
from recommender.movies.engine.item_model.similar import similar_priors, similar_query
from recommender.movies.engine.ranked import RankedList
from recommender.movies.engine.user_knn.likes import LiveLikes

MOST_WAITING_CHANGES = 1000


class Pipeline:
    """One thread at a time. `allowed` has a flag for every movie, and `excluded` lists more."""

    def __init__(self, model: Model, likes: LiveLikes, features: Callable[[], ItemFeatures]):
        """`features` gives the same object for as long as the catalogue stays the same."""
        self._model, self._features, self._fresh = model, features, FreshWeights(likes)
        self._ranker: Ranker | None = None
        self._added: list[History] = []
        self._removed: list[History] = []
        # What has been worked out from the activity and the features as they are.
        self._derived: dict[str, Any] = {}

    def note_change(self, before: History, after: History) -> None:
        """One user's history has changed."""
        length = min(len(before.movies), len(after.movies))
        differs = np.any([old[:length] != new[:length] for old, new in zip(before, after)], 0)  # noqa: B905
        tail = slice(int(differs.argmax()) if differs.any() else length, None)
        self._added.append(after.at(tail))
        self._removed.append(before.at(tail))
        self._fresh.forget(np.concatenate([before.movies, after.movies]))
        if len(self._added) >= MOST_WAITING_CHANGES:
            self.model(0)

    def forget_movie(self, movie: int) -> None:
        """It has been removed, and its events with it."""
        model = self.model(movie + 1)
        self._model, self._derived = model._replace(activity=model.activity.without(movie)), {}

    def model(self, movie_count: int) -> Model:
        """With every change counted, and room for that many movies."""
        activity = self._model.activity
        if self._added or movie_count > len(activity.likes):
            added, removed = History.joined(*self._added), History.joined(*self._removed)
            activity = activity.with_room(max(movie_count, added.movies.max(initial=-1) + 1))
            self._model = self._model._replace(activity=activity.after(added, removed))
            self._added, self._removed, self._derived = [], [], {}
        return self._model

    def popularity(self, movie_count: int) -> np.ndarray:
        """Each movie's count of likes."""
        return self.model(movie_count).activity.likes

    def trend(self, movie_count: int) -> np.ndarray:
        activity = self.model(movie_count).activity
        return self._once("trend", activity.trend)

    def recommend(
        self, history: History, excluded: np.ndarray, allowed: np.ndarray, count: int
    ) -> RankedList:
        """No movie of the history is in the list."""
        ranker = self._current_ranker()
        query = ranker.query(history, self._fresh.table, self._fresh.rows)
        if np.count_nonzero(query.factors[:AGAINST]):
            priors = self._once("personal", lambda: self._priors.at(self._model.activity))
        else:
            priors = self._once("trending", lambda: Priors.plain(np.log(self.trend(0))))
        basis = "trending" if self._model.activity.is_dated else "popular"
        return self._ranked(ranker, query, priors, history.movies, excluded, allowed, count, basis)

    def similar(
        self, movie: int, excluded: np.ndarray, allowed: np.ndarray, count: int
    ) -> RankedList:
        ranker = self._current_ranker()
        query = similar_query(movie, self._model, self._fresh, ranker.features)
        priors = self._once("similar", lambda: similar_priors(self._model.activity))
        return self._ranked(
            ranker, query, priors, query.movies, excluded, allowed, count, "popular"
        )

    def _current_ranker(self) -> Ranker:
        features = self._features()
        model = self.model(len(features.scales))
        if not self._ranker or self._ranker.features is not features:
            self._ranker = Ranker(model.together, model.order, model.blend, features)
            self._priors = LivePriors(model, features.years)
            self._derived = {}
        if "fresh" not in self._derived:
            self._fresh.update(model.outgrown(), len(features.scales))
            self._derived["fresh"] = True
        return self._ranker

    def _once(self, name: str, work_out: Callable[[], Any]) -> Any:
        if name not in self._derived:
            self._derived[name] = work_out()
        return self._derived[name]

    @staticmethod
    def _ranked(
        ranker: Ranker,
        query: Query,
        priors: Priors,
        known: np.ndarray,
        excluded: np.ndarray,
        allowed: np.ndarray,
        count: int,
        fallback: str,
    ) -> RankedList:
        count = ranker.rank(query, priors, known, excluded, allowed, count, True)
        work, names = ranker.work, (*BASES, fallback)
        bases = [names[basis] for basis in work.bases[:count].tolist()]
        scores = np.exp(work.scores[:count] / np.float32(query.sharpness))
        return RankedList(work.movies[:count], scores, work.reasons[:count], bases)
