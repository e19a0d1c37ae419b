"""Figures for Prometheus. Latency is this host's; the rest come from the database."""

import os
import time
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from recsite.core import domains
from recsite.core.jobs.records import JOBS_KEPT
from recsite.core.models import IS_PREVIEW, Job
from recsite.core.snapshots import changes, published

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
# What requests count as they pass. Under `serve`, the workers add theirs up through files.
COUNTED = CollectorRegistry()
LATENCY = Histogram(
    "recsite_request_seconds",
    "Time spent on a request, once a thread has taken it.",
    ["route", "method", "status"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5),
    registry=COUNTED,
)

Handler = Callable[[HttpRequest], HttpResponse]


def timing(get_response: Handler) -> Handler:
    """Middleware. Labels hold a route's pattern, so they never name a user."""
    series = cache(LATENCY.labels)

    def middleware(request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = get_response(request)
        route = f"/{request.resolver_match.route}" if request.resolver_match else "other"
        method = request.method if request.method in METHODS else "other"
        series(route, method, response.status_code).observe(time.perf_counter() - start)
        return response

    return middleware


def exposition() -> bytes:
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(COUNTED)
    registry.register(SiteState())
    return generate_latest(registry)


class SiteState(Collector):
    def collect(self) -> Iterator[Metric]:
        age = gauge("snapshot_age_seconds", "Age of the newest snapshot.", "domain")
        size = gauge("snapshot_bytes", "Size of the newest snapshot.", "domain")
        waiting = gauge("changes_waiting", "Changes that no snapshot holds yet.", "domain")
        for domain in domains.every():
            if snapshot := published.newest(domain.name):
                age.add_metric([domain.name], (timezone.now() - snapshot.created).total_seconds())
                size.add_metric([domain.name], snapshot.size)
            after = snapshot.position if snapshot else 0
            waiting.add_metric([domain.name], changes.waiting(domain.name, after).size)

        jobs = gauge("jobs", "Jobs of about the last day.", "kind", "domain", "state")
        # Failures are kept for weeks, and would keep an alert ringing for as long.
        recent = Job.objects.exclude(finished__lt=timezone.now() - JOBS_KEPT).exclude(IS_PREVIEW)
        counts: Any = recent.values_list("kind", "domain", "state").annotate(Count("pk"))
        for kind, domain_name, state, count in counts:
            jobs.add_metric([kind.rpartition(".")[2], domain_name, state], count)
        yield from (age, size, waiting, jobs)
        for domain in domains.every():
            yield from domain.metrics()


def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"recsite_{name}", meaning, labels=labels)
