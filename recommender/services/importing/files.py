"""Importing files of measurements, and of details about callers and services."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from recommender.services.constants import METRICS, RESPONSE_TIME, THROUGHPUT, UNITS, in_words
from recommender.services.importing.formats import matrix, table, timings
from recommender.services.importing.formats.details import read_details
from recommender.services.importing.formats.readings import Details, Readings
from recommender.services.importing.storing import Storing
from recommender.services.models import Caller, Service
from recommender.services.operations import catalogue
from recsite.core import limits
from recsite.core.errors import UserError
from recsite.core.ids import check_id, id_fault
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile, open_one, open_source
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.importing.tables.dates import in_plain_utc
from recsite.core.importing.tables.reading import NoHeaderError
from recsite.core.progress import Progress

KINDS: dict[str, catalogue.Kind] = {"user": Caller, "service": Service}
# In a folder or zip, these names say that a file holds details and not measurements.
DETAIL_FILES = {"user": r"(userlist|users|callers)\.\w+", "service": r"(wslist|services)\.\w+"}
TABLE_FILES = r"(?!readme|licen[cs]e).*\.(csv|tsv|jtl|txt|dat|xlsx?|ods)"


@dataclass(frozen=True)
class Options:
    """What the user may say about a file of measurements."""

    unit: str | None = None
    user: str | None = None
    category: str | None = None
    metric: str | None = None  # of a matrix


def options_of(given: Mapping[str, Any]) -> Options:
    """From a command's options or a form's fields."""
    return Options(*(given.get(field.name) or None for field in fields(Options)))


def import_measurements(
    path: Path | None,
    detail_paths: dict[str, Path],
    options: Options,
    reading: ReadOptions,
    progress: Progress,
) -> ImportReport:
    """Nothing is stored until every file has been read. `detail_paths` are by noun."""
    _check(options)
    report = ImportReport()
    with ExitStack() as stack:
        files, about = _sort(stack.enter_context(open_source(path)), path) if path else ([], {})
        about |= {noun: stack.enter_context(open_one(each)) for noun, each in detail_paths.items()}
        details = {
            noun: _details(file, noun, reading, report, progress) for noun, file in about.items()
        }
        calls = [(file, _calls(file, options, reading, report, progress)) for file in files]
        reading.require_applied()
        storing = Storing(report, reading.dry_run, progress)
        for file, readings in calls:
            reading.understanding.add_rows(_as_understood(readings))
            storing.add_calls(readings, file, options.category)
    for noun, some in details.items():
        reading.understanding.add_rows({noun: key} | given for key, given in some.items())
        stored = storing.add_details(KINDS[noun], some)
        if files:
            report.facts[f"{noun}s"] = {"stored": stored, "unchanged": len(some) - stored}
        else:
            report.stored += stored
            report.unchanged += len(some) - stored
    storing.finish()
    return report


def _as_understood(readings: Readings) -> Iterator[dict[str, str]]:
    metrics = readings.metrics
    for row, time in enumerate(readings.times):
        values = dict(zip(METRICS, readings.values[row], strict=True))
        yield {
            "user": readings.callers[readings.caller_codes[row]],
            "service": readings.services[readings.service_codes[row]],
            **{
                in_words(name): f"{values[name]:g} {UNITS[name]}" if values[name] > 0 else ""
                for name in metrics
            },
            "outcome": "worked" if readings.ok[row] else "failed",
            "time": in_plain_utc(time),
        }


def _check(options: Options) -> None:
    if options.user is not None:
        check_id("user", options.user)
    if options.category is not None and id_fault(options.category, in_path=False):
        raise UserError(f"A category is text of 1 to {limits.ID_LENGTH} characters.")


def _sort(files: list[SourceFile], path: Path) -> tuple[list[SourceFile], dict[str, SourceFile]]:
    """A source's files of measurements, and its files of details."""
    if len(files) == 1:
        return files, {}
    about = {
        noun: file
        for noun, pattern in DETAIL_FILES.items()
        for file in files
        if re.fullmatch(pattern, file.name.lower())
    }
    tables = [file for file in files if re.fullmatch(TABLE_FILES, file.name.lower())]
    if not tables:
        raise UserError(f"{path.name} holds no table.")
    return [file for file in tables if file not in about.values()], about


def _details(
    file: SourceFile, noun: str, reading: ReadOptions, report: ImportReport, progress: Progress
) -> Details:
    own = ImportReport()
    details = read_details(file, noun, reading, own, progress)
    own.require_understood(file.name, len(details))
    report.take_remarks(own)
    return details


def _calls(
    file: SourceFile,
    options: Options,
    reading: ReadOptions,
    report: ImportReport,
    progress: Progress,
) -> Readings:
    own = ImportReport()
    try:
        opened = table.open_calls(file, options.user, reading)
    except NoHeaderError as error:
        if (grid := matrix.open_matrix(file, reading)) is None:
            raise UserError(f"{error} A matrix has only numbers, after any ids.") from None
        reading.understanding.tables.pop(str(file.path), None)
        readings = _from_matrix(grid, options, own, progress)
    else:
        readings = table.read_calls(opened, options.user, options.unit, own, progress)
    own.require_understood(file.name, len(readings) + readings.skipped)
    report.take_remarks(own)
    return readings


def _from_matrix(
    grid: matrix.Matrix, options: Options, report: ImportReport, progress: Progress
) -> Readings:
    name = grid.file.name
    by_name = {"tpmatrix": THROUGHPUT, "rtmatrix": RESPONSE_TIME}.get(name.lower()[:8])
    metric = by_name or options.metric or RESPONSE_TIME
    if options.user is not None:
        raise UserError(f"{name} is a matrix with a row for each user, so it takes no `--user`.")
    if metric == RESPONSE_TIME and options.unit is None:
        raise UserError(
            f"{name} is a matrix, which does not say its unit. {timings.GIVE_UNIT}"
            " For kbit/s, give `--metric throughput` instead."
        )
    report.facts["format"] = "matrix" if grid.has_ids else "matrix, with ids counted from 0"
    return grid.read(metric, report, progress).in_unit(options.unit, timings.GIVE_UNIT)
