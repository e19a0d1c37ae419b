"""The job that imports an upload, for every importer."""

from collections.abc import Callable
from typing import Any

from recsite.core import jobs
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.tables.columns import read_options
from recsite.core.progress import Progress

IF_CANCELLED = "The rows stored so far stay. Importing the file again adds the rest."


def import_job(
    name: str, title: str, domain: str, queue: str = jobs.LONG
) -> Callable[[Callable[..., ImportReport]], jobs.JobKind]:
    """Declare `function(progress, path, reading, **given) -> ImportReport`.

    The report of a dry run, or of a refusal, also says how the files were understood.
    """

    def declare(function: Callable[..., ImportReport]) -> jobs.JobKind:
        def run(progress: Progress, **given: Any) -> jobs.Report:
            reading = read_options(given)
            try:
                report = function(progress, reading=reading, **given).as_json()
            except UserError as error:
                error.findings = reading.understanding.as_json()
                raise
            if reading.dry_run:
                return {"dry run": True} | report | reading.understanding.as_json()
            return report

        return jobs.job(name, title, queue=queue, domain=domain, if_cancelled=IF_CANCELLED)(run)

    return declare
