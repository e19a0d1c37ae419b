"""From the database to a snapshot."""

from recommender.services.operations import region_names, tables
from recommender.services.operations.learning import Learned, learn
from recommender.services.serving.predictor import Predictor
from recommender.services.serving.trained import DataSet
from recsite.core.domains import Built, Summary
from recsite.core.progress import Progress


def build(
    progress: Progress, last: Predictor | None = None, last_summary: Summary | None = None
) -> Built:
    """What the last snapshot read is not read again, and what it learned is kept where it fits."""
    before = None
    if last and last_summary and not last.holds_deleted_calls:
        before = Learned(last.trained, last_summary["trained"])
    dataset = read_dataset(progress, before.trained.dataset if before else None)
    trained, provenance = learn(dataset, before, progress)
    region_names.extend_to_neighbours(trained)
    summary = {
        "callers": len(dataset.callers),
        "services": len(dataset.services),
        "measurements": int(dataset.pairs.samples.sum()),
        "pairs": len(dataset.pairs),
        "last_call": dataset.last_call,
        "trained": provenance,
    }
    return Built(trained.to_arrays(), summary)


def read_dataset(progress: Progress, earlier: DataSet | None = None) -> DataSet:
    calls, last_call = tables.calls_after(earlier.last_call if earlier else 0, progress)
    # These are read last, so that they include everyone whom the calls name.
    return DataSet.gather(tables.callers(), tables.services(), calls, last_call, earlier)
