"""The form on a preview: the upload's options, and a menu for each column that was found."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict
from unfold.widgets import UnfoldAdminSelectWidget

from recsite.core.admin.forms import UploadForm, stated
from recsite.core.admin.wording import IGNORE, field_label, for_console, options_named
from recsite.core.errors import UserError
from recsite.core.importing.tables.columns import is_named, read_options
from recsite.core.importing.understanding import ColumnView
from recsite.core.models import Job

# A menu's values, beside the names of fields.
IGNORED, UNDECIDED = "-", ""
# Django takes 1,000 fields in a request. Columns that are read or in doubt always get a menu.
MOST_MENUS = 200


class Menu(NamedTuple):
    file: str
    column: ColumnView
    field: forms.BoundField

    @property
    def choice(self) -> str:
        return self.field.form.cleaned_data[self.field.name]


def can_be_answered(job: Job) -> bool:
    """False for a refusal that no choice is likely to mend, such as that of a picture."""
    return bool(job.report.get("tables") or options_named(job.error))


class PreviewForm:
    def __init__(self, job: Job, form_class: type[UploadForm], data: QueryDict | None) -> None:
        self.job = job
        self.options = form_class(data, initial=job.arguments)
        del self.options.fields["file"]
        self.is_hopeless = job.is_preview and bool(job.error) and not can_be_answered(job)
        if self.is_hopeless:
            self.options.in_view = set()
        self.options.in_view |= options_named(" ".join([job.error, *job.report.get("notes", ())]))
        self.columns = forms.Form(data)
        self.menus = list(self._menus())

    def is_valid(self) -> bool:
        if not (self.options.is_valid() and self.columns.is_valid()):
            return False
        taken: dict[tuple[str, str], str] = {}
        for menu in self.menus:
            rival = taken.setdefault((menu.file, menu.choice), menu.column.header)
            if menu.choice not in (IGNORED, UNDECIDED) and rival != menu.column.header:
                self.columns.add_error(
                    menu.field.name,
                    f"“{rival}” is also read as “{field_label(menu.choice)}”."
                    f" Choose “{IGNORE}” for one of the two.",
                )
        try:
            if not self.columns.errors:
                read_options(self.arguments())
        except UserError as error:
            self.options.add_error(None, for_console(str(error), self.options.fields))
        return not (self.options.errors or self.columns.errors)

    def arguments(self) -> dict[str, Any]:
        """For the next job. A column that was understood without help is left to the importer."""
        chosen, ignored = set(), set()
        for menu in self.menus:
            header, is_changed = menu.column.header, menu.choice != menu.field.initial
            if menu.choice != UNDECIDED and (is_changed or self._was_settled(header)):
                if menu.choice == IGNORED:
                    ignored.add(header)
                else:
                    chosen.add(f"{menu.choice}={header}")
        columns = {"column": sorted(chosen), "ignore_column": sorted(ignored), "dry_run": False}
        return stated(self.job.arguments | self.options.cleaned_data | columns)

    def is_as_previewed(self) -> bool:
        return self.arguments() == stated(self.job.arguments | {"dry_run": False})

    def _was_settled(self, header: str) -> bool:
        chosen = [pair.partition("=")[2] for pair in self.job.arguments.get("column", ())]
        named = [*chosen, *self.job.arguments.get("ignore_column", ())]
        return any(is_named(header, name) for name in named)

    def _menus(self) -> Iterator[Menu]:
        for table in self.job.report.get("tables", ()):
            fields = [(field, field_label(field)) for field in table["fields"]]
            for column in (ColumnView(**each) for each in table["columns"]):
                matters = column.field or column.in_doubt or self._was_settled(column.header)
                if len(self.columns.fields) >= MOST_MENUS and not matters:
                    continue
                name = f"column-{len(self.columns.fields)}"
                undecided = [(UNDECIDED, "Choose…")] * column.in_doubt
                self.columns.fields[name] = forms.ChoiceField(
                    required=False,
                    choices=[*undecided, (IGNORED, IGNORE), *fields],
                    initial=UNDECIDED if column.in_doubt else column.field or IGNORED,
                    widget=UnfoldAdminSelectWidget({"aria-label": column.header}),
                )
                yield Menu(table["file"], column, self.columns[name])
