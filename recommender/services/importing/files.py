"""Importing files of measurements, and of details about callers and services."""

import re
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from recommender.services.constants import RESPONSE_TIME, THROUGHPUT
from recommender.services.importing import measurements
from recommender.services.importing.formats import matrix, table
from recommender.services.importing.formats.details import read_details
from recommender.services.importing.formats.readings import Details, Readings
from recommender.services.models import Caller, Service
from recommender.services.operations import catalogue
from recsite.core import limits
from recsite.core.errors import UserError
from recsite.core.ids import check_id, id_fault
from recsite.core.importing.reports import ImportReport, first_imported
from recsite.core.importing.sources import SourceFile, open_one, open_source
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.importing.tables.reading import NoHeaderError
from recsite.core.progress import Progress

KINDS: dict[str, catalogue.Kind] = {"user": Caller, "service": Service}
# In a folder or zip, these names say that a file holds details and not measurements.
DETAIL_FILES = {"user": r"(userlist|users|callers)\.\w+", "service": r"(wslist|services)\.\w+"}
TABLE_FILES = r"(?!readme|licen[cs]e).*\.(csv|tsv|txt|dat|xlsx?|ods)"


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
        for file, readings in calls:
            readings = readings.dated(first_imported(file))
            stored = measurements.store_imported(readings, progress)
            report.stored += stored
            report.unchanged += len(readings) - stored
            report.skipped += readings.skipped
    for noun, some in details.items():
        stored = catalogue.describe_imported(KINDS[noun], some)
        if files:
            report.facts[f"{noun}s"] = {"stored": stored, "unchanged": len(some) - stored}
        else:
            report.stored += stored
            report.unchanged += len(some) - stored
    return report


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
    _merge(own, report)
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
        readings = _from_matrix(grid, options, own, progress)
    else:
        readings = table.read_calls(opened, options.user, options.unit, own, progress)
    own.require_understood(file.name, len(readings) + readings.skipped)
    _merge(own, report)
    if options.category is None:
        return readings
    services = (readings.services[code] for code in sorted(set(readings.service_codes.tolist())))
    categories = {service: {"category": options.category} for service in services}
    return replace(readings, service_details=categories)


def _from_matrix(
    grid: matrix.Matrix, options: Options, report: ImportReport, progress: Progress
) -> Readings:
    name = grid.file.name
    by_name = {"tpmatrix": THROUGHPUT, "rtmatrix": RESPONSE_TIME}.get(name.lower()[:8])
    metric = by_name or options.metric or RESPONSE_TIME
    if options.user is not None:
        raise UserError(f"{name} is a matrix with a row for each user, so it does not take --user.")
    if metric == RESPONSE_TIME and options.unit is None:
        raise UserError(
            f"{name} is a matrix, which does not say its unit. {table.GIVE_UNIT}"
            " For kbit/s, give --metric throughput."
        )
    report.facts["format"] = "matrix" if grid.has_ids else "matrix, with ids counted from 0"
    return grid.read(metric, report, progress).in_unit(options.unit, table.GIVE_UNIT)


def _merge(part: ImportReport, report: ImportReport) -> None:
    report.rejected += part.rejected
    report.rejections += part.rejections[: limits.REJECTIONS_LISTED - len(report.rejections)]
    ignored = [*report.facts.get("columns ignored", []), *part.facts.get("columns ignored", [])]
    report.facts |= part.facts | (
        {"columns ignored": list(dict.fromkeys(ignored))} if ignored else {}
    )
