"""Importing posts from files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from blogrec import blogs
from blogrec.addresses import host_of
from blogrec.formats.files import read_files
from blogrec.formats.plain import read_record
from blogrec.formats.records import Entry, Listing
from blogrec.models import Blog
from blogrec.storing import SENT, Intake
from recsite.core.ids import check_id
from recsite.core.reports import ImportReport
from recsite.core.sources import open_source
from recsite.core.tables.columns import ReadOptions
from recsite.core.work import Work


def import_posts(
    name: str, path: Path, site_url: str, options: ReadOptions, work: Work
) -> tuple[Blog, ImportReport]:
    intake = Intake(check_id("blog", name), blogs.tidy_detail("site_url", site_url))
    intake.site_url = intake.site_url or (intake.blog.site_url if intake.blog else "")
    report, last = intake.report, Listing("", [])
    work.step(f"Reading {path.name}")
    with open_source(path) as files:
        for file, last in read_files(files, intake.site_url, options, report):
            report.facts["format"] = last.format
            intake.take(_counted(last.entries, work), last.format, file)
            for kind, count in last.others.items():
                intake.skip(kind, count)
            if last.complete and not report.rejected:
                _withdraw_missing(intake, last)
    report.require_understood(path.name, report.stored + report.unchanged + intake.withheld)
    return intake.finish(last.title, last.site_url), report


def publish(name: str, records: Sequence[Mapping[str, Any]]) -> ImportReport:
    """Store posts that a CMS has sent."""
    intake = Intake(name)
    entries = (replace(read_record(record), date=record.get("date")) for record in records)
    intake.take(entries, SENT, "the request")
    intake.finish()
    return intake.report


def _withdraw_missing(intake: Intake, listing: Listing) -> None:
    """A file may be older than the posts that came in other ways, so it rules only its own."""
    hosts = set(map(host_of, intake.public_urls))
    intake.withdraw_where(
        lambda url, origin: (
            origin == listing.format and url not in intake.public_urls and host_of(url) in hosts
        ),
        f"no longer in the {listing.format}",
    )


def _counted(entries: Iterable[Entry], work: Work) -> Iterator[Entry]:
    for count, entry in enumerate(entries, 1):
        if count % 500 == 0:
            work.step(f"Reading post {count:,}")
        yield entry
