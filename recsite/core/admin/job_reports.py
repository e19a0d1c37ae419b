"""A job's report as its page shows it: in plain words, with links to what it names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.text import capfirst

from recsite.core import domains
from recsite.core.admin.access import may_open
from recsite.core.admin.wording import Fields, for_console
from recsite.core.importing.reports import SKIPS, in_words, is_table
from recsite.core.jobs.kinds import CONTINUED
from recsite.core.models import Job
from recsite.core.snapshots import rebuilds

COUNTS = {
    "stored": "To be stored",
    "unchanged": "Already stored",
    "skipped": "To be skipped",
    "rejected": "To be rejected",
}
SHOWN_ELSEWHERE = {*COUNTS, SKIPS, CONTINUED, "dry run", "notes", "tables", "first rows"}
TABLE_TITLES = {
    "rejections": "Rejected rows",
    "unmatched": "Not found in the catalogue, and added to it",
}


class Link(NamedTuple):
    """With no URL, it is plain text."""

    text: str
    url: str = ""


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    # A cell holds any number of links.
    rows: Sequence[Sequence[Sequence[Link]]]


class ShownReport:
    def __init__(self, request: HttpRequest, job: Job, fields: Fields) -> None:
        self.request, self.job, self.fields = request, job, fields
        self.counts: dict[str, int] = {}
        self.facts: dict[str, str] = {}
        self.tables: list[Table] = []
        self.notes = [for_console(note, fields) for note in job.report.get("notes", ())]
        if job.state != Job.State.DONE:
            if job.report.get("stored") and not job.is_preview:
                self.counts = {"Stored so far": job.report["stored"]}
            return
        if job.kind in (rebuilds.full_build.name, rebuilds.compact.name):
            # The rest of a build's summary is for the next build.
            overview = domains.named(job.domain).overview(job.report)
            self.counts = overview.sizes
            self.facts = {"Quality": overview.quality} if overview.quality else {}
        else:
            self._read(job.report)

    def subjects(self) -> Iterator[Link]:
        """The pages of the records that the job was about."""
        for name, value in self.job.arguments.items():
            if isinstance(value, str) and (link := self._links(name, [value]).get(value)):
                yield link

    def _read(self, report: Mapping[str, Any]) -> None:
        for name, expected in COUNTS.items():
            if name in report:
                self.counts[expected if self.job.is_preview else name.capitalize()] = report[name]
        if len(first_rows := report.get("first rows", ())) > 1:
            header, *rows = first_rows
            cells = [[[Link(text)] for text in row] for row in rows]
            self.tables.append(Table("The first rows, as understood", header, cells))
        if skips := report.get(SKIPS):
            reasons = [{"reason": reason, "rows": count} for reason, count in skips.items()]
            self.tables.append(self._table("Skipped rows", reasons))
        for name, value in report.items():
            if name in SHOWN_ELSEWHERE or value in ([], {}, ""):
                continue
            if is_table(value):
                self.tables.append(self._table(TABLE_TITLES.get(name, capfirst(name)), value))
            else:
                self.facts[capfirst(name)] = for_console(in_words(value), self.fields)

    def _table(self, title: str, records: Sequence[Mapping[str, Any]]) -> Table:
        header = list(dict.fromkeys(name for record in records for name in record))
        columns = []
        for name in header:
            cells = [_texts(record.get(name, [])) for record in records]
            links = self._links(name, (text for cell in cells for text in cell))
            # A row that has the title beside its id need not say it twice.
            for record in records:
                link = links.get(key := str(record.get(name)))
                if link and record.get("title", "").startswith(link.text):
                    links[key] = Link(key, link.url)
            columns.append(
                [
                    [links.get(text) or Link(for_console(text, self.fields)) for text in cell]
                    for cell in cells
                ]
            )
        return Table(title, header, list(zip(*columns, strict=True)))

    def _links(self, name: str, ids: Iterable[str]) -> dict[str, Link]:
        """By id, if `name` is a word for one of the recommender's models."""
        if not self.job.domain:
            return {}
        app: Any = domains.named(self.job.domain).app
        for model in filter(admin.site.is_registered, app.get_models()):
            model_admin = admin.site.get_model_admin(model)
            words = (model._meta.model_name, *getattr(model_admin, "named_in_jobs", ()))
            route = f"admin:{app.label}_{model._meta.model_name}_change"
            if name in words and hasattr(model, "public_id"):
                if not may_open(self.request, reverse(route, args=[0])):
                    break
                found = model.objects.in_bulk(set(ids), field_name="public_id")
                return {
                    key: Link(str(row), reverse(route, args=[row.pk])) for key, row in found.items()
                }
        return {}


def _texts(value: Any) -> list[str]:
    return list(map(in_words, value if isinstance(value, list) else [value]))
