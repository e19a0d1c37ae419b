"""Scoring every method on the site's own measurements."""

from recommender.services.constants import METRICS, in_words
from recommender.services.engine import quality
from recommender.services.engine.boosted.training import STEPS
from recommender.services.engine.model import MetricModel
from recommender.services.operations import builds
from recommender.services.operations.overrides import fixed_settings
from recsite.core.domains import Listing
from recsite.core.errors import UserError
from recsite.core.progress import Progress


def evaluate(progress: Progress) -> Listing:
    dataset, rows = builds.read_dataset(progress), []
    for metric in METRICS:
        data, trials = dataset.data(metric), []
        for known, truth in quality.splits(data):
            progress.step(f"Learning {in_words(metric)} without the cells under test", total=STEPS)
            model = MetricModel.fit(known, fixed_settings(), progress.advance)
            trials.append(quality.run_trial(model, known, truth))
        if trials:
            scores = quality.scores(trials, data.sign)
            rows += [(method, metric, *figures) for method, *figures in scores]
    if not rows:
        raise UserError("There is nothing to score until two callers have measured one service.")
    return Listing(["method", "metric", *quality.Score._fields[1:]], rows)
