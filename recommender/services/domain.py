from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any

lazy import numpy as np
lazy from django.db.models import QuerySet
lazy from prometheus_client.core import Metric

from recommender.services.constants import CALLERS, CATALOGUE, HISTORY, ROUTING, SERVICES
from recommender.services.operations import overview, routing_table, status, timing
from recsite.core.domains import (
    Alarm,
    Built,
    Changes,
    Domain,
    Listing,
    Overview,
    Page,
    Summary,
    register,
)
from recsite.core.progress import Progress
from recsite.core.snapshots import rebuilds
from recsite.core.snapshots.overlay import open_newest
lazy from recommender.services.importing import demo
lazy from recommender.services.models import Caller, Measurement, Service
lazy from recommender.services.operations import builds, evaluation, exports, metrics, updates
lazy from recommender.services.operations.updates import Update
lazy from recommender.services.serving.predictor import Predictor
lazy from recommender.services.serving.trained import FORMAT_VERSION
lazy from recsite.ml.kernels import load_compiler


class Services(Domain["Predictor"]):
    name = SERVICES
    title = "Services"
    question = "Which of these services will be fastest from here?"
    first_step = Page("Import measurements", "upload", "admin:services_import")
    pages = [
        Page("Try it", "speed", "admin:services_try"),
        Page("Categories", "alt_route", "admin:services_category_changelist"),
        Page("Regions", "public", "admin:services_region_changelist"),
        Page("Callers", "location_on", "admin:services_caller_changelist"),
        Page("Services", "dns", "admin:services_service_changelist"),
        first_step,
    ]
    demo_request = "service-recommendations?country=DE&category=mirror&limit=3"
    change_kinds = (CALLERS, CATALOGUE, ROUTING, HISTORY)
    most_overlaid = timing.MOST_WAITING

    @property
    def compaction_age(self) -> timedelta:  # type: ignore[override]
        return timing.compaction_age()

    def has_data(self) -> bool:
        return Caller.objects.exists() or Service.objects.exists()

    def format_version(self) -> int:
        return FORMAT_VERSION

    def build(self, progress: Progress) -> Built:
        # An import keeps what still fits, as a compaction does. Only `rebuild` starts afresh.
        if rebuilds.lacks_an_import(SERVICES) and (last := open_newest(self)):
            return self.compact(last.model, last.snapshot.summary, progress)
        return builds.build(progress)

    def load(self, arrays: Mapping[str, np.ndarray]) -> Predictor:
        model = Predictor.from_arrays(arrays)
        model.router.after_write(routing_table.read())
        return model

    def read_changes(self, model: Predictor, changes: Changes) -> Update:
        return updates.read(model, changes)

    def overlay(self, model: Predictor, update: Update) -> None:
        updates.apply(model, update)

    def compact(self, model: Predictor, summary: Summary, progress: Progress) -> Built:
        return builds.build(progress, model, summary)

    def rows_that_can_wait(self, summary: Summary) -> int:
        return timing.rows_that_can_wait(summary)

    def warm_up(self, model: Predictor) -> None:
        model.warm_up()

    def load_libraries(self) -> None:
        from recommender.services.serving import predictor  # noqa: F401

        load_compiler()

    def overview(self, summary: Summary) -> Overview:
        return overview.card(summary) if self.has_data() else Overview()

    def counted(self) -> Mapping[str, QuerySet[Any]]:
        return {
            "Callers": Caller.objects.all(),
            "Services": Service.objects.all(),
            "Measurements": Measurement.objects.all(),
        }

    def alarms(self) -> list[Alarm]:
        found = status.of_public_categories()
        page = "admin:services_category_changelist"
        return [Alarm(each.category.name, each.alarm, page) for each in found if each.alarm]

    def metrics(self) -> Iterable[Metric]:
        return metrics.health()

    def create_demo(self, progress: Progress) -> None:
        demo.create()

    def evaluate(self, subject: str | None, progress: Progress) -> Listing:
        return evaluation.evaluate(progress)

    def exports(self) -> Mapping[str, Callable[[], Listing]]:
        return {
            "callers": exports.callers,
            "services": exports.services,
            "measurements": exports.measurements,
        }


register(Services())
