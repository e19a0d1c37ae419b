"""Storing what an import has read, or rehearsing that, and counting it in the report."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext

import numpy as np
from django.utils import timezone

from recommender.services.constants import SERVICES
from recommender.services.importing import measurements, repeats
from recommender.services.importing.formats.readings import Readings
from recommender.services.models import Service
from recommender.services.operations import catalogue, timing
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.storing import first_imported, rehearsal, store_records
from recsite.core.progress import Progress
from recsite.core.snapshots.backlog import BulkWrite

CALLS_PER_REHEARSAL = 20_000


class Storing:
    def __init__(self, report: ImportReport, dry_run: bool, progress: Progress) -> None:
        self.report, self.dry_run, self.progress = report, dry_run, progress
        self._calls = BulkWrite(SERVICES, progress)
        self._described: defaultdict[catalogue.Kind, set[str]] = defaultdict(set)

    def add_calls(self, readings: Readings, file: SourceFile, category: str | None) -> None:
        began = timezone.now()
        with rehearsal() if self.dry_run else nullcontext():
            first = first_imported(file)
        readings = readings.dated(first)
        if category is not None:
            readings.details.pop("category", None)
        results = self._rehearse(readings) if self.dry_run else [self._store(readings)]
        stored = sum(result.calls for result in results)
        self.report.stored += stored
        self.report.unchanged += len(readings) - stored
        self.report.skip("nothing measured", readings.skipped)
        self._count("failed calls", int((~readings.ok).sum()))

        for kind, noun in catalogue.TOUCHED.items():
            described = set().union(*(result.described[kind] for result in results))
            self._described[kind] |= described
            if stored < len(readings):
                self._count(f"{noun} with new details", len(described))
        if category is not None:
            used = [readings.services[code] for code in np.unique(readings.service_codes)]
            self.add_details(Service, {each: {"category": category} for each in used})
        if first < began:
            misread = repeats.misread(readings)
            self._count("calls replaced, which were in another unit", len(misread))
            repeats.delete([] if self.dry_run else misread)

    def add_details(self, kind: catalogue.Kind, details: Mapping[str, catalogue.Details]) -> int:
        """Returns how many were new or changed."""

        def describe(some: Mapping[str, catalogue.Details]) -> int:
            changed = catalogue.describe_imported(kind, some)
            self._described[kind] |= changed
            return len(changed)

        return store_records(describe, details, self.dry_run)

    def finish(self) -> None:
        if not self.dry_run:
            timing.ask_for_build_if_worth(self._calls.rows, self._described)

    def _store(self, readings: Readings) -> measurements.Stored:
        return measurements.store_imported(readings, self._calls, self.progress)

    def _rehearse(self, readings: Readings) -> list[measurements.Stored]:
        self.progress.step("Comparing with what is stored", total=len(readings))
        results = []
        for start in range(0, len(readings), CALLS_PER_REHEARSAL):
            part = readings[start : start + CALLS_PER_REHEARSAL]
            with rehearsal():
                results.append(measurements.store_imported(part, BulkWrite(SERVICES), Progress()))
            self.progress.advance(len(part))
        return results

    def _count(self, fact: str, count: int) -> None:
        if count:
            self.report.facts[fact] = self.report.facts.get(fact, 0) + count
