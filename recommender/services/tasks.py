from pathlib import Path
from typing import Any

from django.conf import settings

from recommender.services import limits
from recommender.services.constants import SERVICES
from recsite.core import jobs
from recsite.core.importing.storing import IF_CANCELLED, dry_run_report
from recsite.core.importing.tables.columns import read_options
from recsite.core.jobs import schedule
from recsite.core.progress import Progress
from recsite.core.snapshots import rebuilds

# What an uploaded file may hold, with the noun of its id column if it holds details.
CONTENTS = {"measurements": None, "callers": "user", "services": "service"}


@jobs.job(
    "services.import_measurements",
    "Import {holds} from {file}",
    queue=jobs.LONG,
    domain=SERVICES,
    if_cancelled=IF_CANCELLED,
)
def import_measurements(progress: Progress, path: Path, holds: str, **given: Any) -> jobs.Report:
    from recommender.services.importing import files

    noun = CONTENTS[holds]
    calls, details = (None, {noun: path}) if noun else (path, {})
    reading = read_options(given)
    report = files.import_measurements(calls, details, files.options_of(given), reading, progress)
    if reading.dry_run:
        return dry_run_report(report, reading.understanding)
    return rebuilds.finish_import(SERVICES, report, progress)


@schedule.every(limits.CHECK_EVERY_SECONDS)
def check_services() -> None:
    from recommender.services.importing import demo_checks
    from recommender.services.operations import checks

    checks.run(demo_checks.generated if settings.DEMO else checks.over_the_network)
