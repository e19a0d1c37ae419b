"""Scoring every method on the site's own measurements."""

from django.conf import settings

from recommender.services import snapshot
from recommender.services.engine import quality
from recommender.services.engine.model import Model
from recommender.services.engine.training import STEPS
from recommender.services.kinds import METRICS, in_words
from recsite.core.domains import Rows
from recsite.core.errors import UserError
from recsite.core.work import Work


def evaluate(work: Work) -> Rows:
    facts, rows = snapshot.read_everything(work), []
    for metric in METRICS:
        data, trials = facts.data(metric), []
        for known, truth in quality.splits(data):
            work.step(f"Learning {in_words(metric)} without the cells under test", total=STEPS)
            model = Model.fit(known, settings.REGIONKNN, work.advance)
            trials.append(quality.run_trial(model, known, truth))
        if trials:
            scores = quality.scores(trials, data.sign)
            rows += [(method, metric, *figures) for method, *figures in scores]
    if not rows:
        raise UserError("There is nothing to score until two callers have measured one service.")
    return Rows(["method", "metric", *quality.Score._fields[1:]], rows)
