from pathlib import Path
from typing import Any

from django.conf import settings

from recommender.services import limits
from recommender.services.constants import SERVICES
from recsite.core.importing.jobs import import_job
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.jobs import schedule
from recsite.core.progress import Progress
from recsite.core.snapshots import rebuilds
lazy from recommender.services.importing import demo_checks, files
lazy from recommender.services.operations import checks

# What an uploaded file may hold, with the noun of its id column if it holds details.
CONTENTS = {"measurements": None, "callers": "user", "services": "service"}


@import_job("services.import_measurements", "Import {holds} from {file}", SERVICES)
def import_measurements(
    progress: Progress, path: Path, reading: ReadOptions, holds: str, **given: Any
) -> ImportReport:
    noun = CONTENTS[holds]
    calls, details = (None, {noun: path}) if noun else (path, {})
    report = files.import_measurements(calls, details, files.options_of(given), reading, progress)
    if not reading.dry_run:
        rebuilds.finish_import(SERVICES, report, progress)
    return report


@schedule.every(limits.CHECK_EVERY_SECONDS)
def check_services() -> None:
    checks.run(demo_checks.generated if settings.DEMO else checks.over_the_network)
