"""The routed services' figures for /metrics."""

from prometheus_client import Counter
from prometheus_client.core import Metric

from recommender.services.operations import status
from recsite.core.observability.metrics import COUNTED, gauge

REDIRECTS = Counter(
    "recsite_redirects",
    "Clients that /go sent to a service.",
    ["category", "service"],
    registry=COUNTED,
)


def health() -> list[Metric]:
    labels = "category", "service"
    up = gauge("service_up", "0 if checks or callers say that a service is down.", *labels)
    enabled = gauge("service_enabled", "0 if a service is drained.", *labels)
    checked = gauge("service_checked_timestamp_seconds", "When it was last checked.", *labels)
    alarm = gauge(
        "category_alarm", "1 if all are down, none enabled, or checks stopped.", "category"
    )
    for found in status.of_public_categories():
        alarm.add_metric([found.category.name], bool(found.alarm))
        for each in found.services:
            names = [found.category.name, each.service.public_id]
            up.add_metric(names, each.state != status.DOWN)
            enabled.add_metric(names, each.service.enabled)
            if each.last_checked and each.state != status.NOT_CHECKED:
                checked.add_metric(names, each.last_checked.timestamp())
    return [up, enabled, checked, alarm]
