"""The console's own forms, and the one that every upload is made with."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

from django import forms
from django.http import HttpRequest
from django.urls import reverse
from unfold import widgets

from recsite.core import limits
from recsite.core.admin.access import has_rights
from recsite.core.jobs import JobKind

WIDGETS: list[tuple[Any, type[forms.Widget]]] = [
    (forms.FileInput, widgets.UnfoldAdminFileFieldWidget),
    (forms.CheckboxInput, widgets.UnfoldBooleanWidget),
    (forms.NumberInput, widgets.UnfoldAdminDecimalFieldWidget),
    (forms.Select, widgets.UnfoldAdminSelectWidget),
    (forms.Textarea, widgets.UnfoldAdminTextareaWidget),
    (forms.TextInput | forms.URLInput, widgets.UnfoldAdminTextInputWidget),
]
AS_SHOWN = ("", "As the file shows")


class StyledForm(forms.Form):
    """A form whose ordinary fields look like the admin's."""

    introduction = ""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for field in self.fields.values():
            plain = field.widget
            if styled := next((new for old, new in WIDGETS if isinstance(plain, old)), None):
                field.widget = styled(attrs=plain.attrs)
                field.widget.is_required = plain.is_required
                if isinstance(field, forms.ChoiceField):
                    field.widget.choices = field.choices


class LinesField(forms.CharField):
    """An option that a command takes several times: one value on each line."""

    widget = forms.Textarea(attrs={"rows": 3})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class UploadForm(StyledForm):
    """A file for an import job. The other fields are its options, named as over HTTP."""

    kind: ClassVar[JobKind]
    title: ClassVar[str]
    route: ClassVar[str]
    # The permissions for everything that such a file can change.
    rights: ClassVar[Sequence[str]]
    # The options that are in view from the start. The others wait under "More options".
    usual: ClassVar[Collection[str]] = ()

    file = forms.FileField()
    encoding = forms.CharField(
        required=False,
        max_length=limits.ID_LENGTH,
        help_text="Only if it is not UTF-8, UTF-16 or Windows-1252.",
    )
    date_order = forms.ChoiceField(
        required=False, choices=[AS_SHOWN, ("dmy", "Day first"), ("mdy", "Month first")]
    )
    decimal = forms.ChoiceField(
        label="Decimal mark", required=False, choices=[AS_SHOWN, (".", "Point"), (",", "Comma")]
    )

    def __init_subclass__(cls) -> None:
        FORMS[cls.kind.name] = cls

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name in ("encoding", "date_order", "decimal"):
            if name in self.fields:
                self.fields[name] = self.fields.pop(name)
        self.in_view = {"file", *self.usual}

    @classmethod
    def permits(cls, request: HttpRequest) -> bool:
        return has_rights(request, *cls.rights)

    @classmethod
    def url(cls, arguments: Mapping[str, Any]) -> str:
        """The page of the form that asks for such a job. Empty if it has gone."""
        return reverse(cls.route)

    def main_fields(self) -> list[forms.BoundField]:
        return [it for it in self if it.name in self.in_view or it.errors or it.value()]

    def further_fields(self) -> list[forms.BoundField]:
        main = self.main_fields()
        return [field for field in self if field not in main]


# By the name of the kind of job that each asks for.
FORMS: dict[str, type[UploadForm]] = {}


def stated(options: Mapping[str, Any]) -> dict[str, Any]:
    """Without the fields that were left empty. A number of 0 is not empty."""
    return {
        name: value
        for name, value in options.items()
        if value is not False and value not in forms.Field.empty_values
    }
