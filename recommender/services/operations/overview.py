"""This recommender's card on the console's front page."""

from recommender.services.constants import UNITS, in_words
from recommender.services.models import Caller, Measurement, Service
from recsite.core.domains import Overview, Summary

# Counting more would hold the page up.
MOST_COUNTED = 1_000_000


def card(summary: Summary) -> Overview:
    sizes = {
        "Callers": Caller.objects.count(),
        "Services": Service.objects.count(),
        "Measurements": _measurements(summary),
    }
    return Overview(sizes, _quality(summary))


def _measurements(summary: Summary) -> int:
    """A long history is counted on from the snapshot, which a deletion replaces at once."""
    if summary.get("measurements", 0) <= MOST_COUNTED:
        return Measurement.objects.count()
    return summary["measurements"] + Measurement.objects.filter(pk__gt=summary["last_call"]).count()


def _quality(summary: Summary) -> str:
    for metric, trained in summary.get("trained", {}).items():
        if errors := trained["errors"]:
            ours, median = (f"{error:.3g} {UNITS[metric]}" for error in errors)
            return (
                f"On calls that it had not seen, its predicted {in_words(metric)} was off by"
                f" {ours} on average. Giving every caller the service's median was off by {median}."
            )
    return ""
