"""Serializers and fields that every app's routes share."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from recsite.core import limits
from recsite.core.errors import UserError
from recsite.core.ids import id_fault
from recsite.core.importing.tables.columns import read_options
from recsite.core.importing.tables.dates import parse_time
from recsite.core.importing.wording import for_http


class StrictSerializer(serializers.Serializer):
    """Refuses unknown fields, so that a misspelt one is never ignored."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := data.keys() - self.fields.keys()):
            known = ", ".join(self.fields) or "none"
            raise serializers.ValidationError(
                {name: [f"Unknown. The names here are: {known}."] for name in sorted(unknown)}
            )
        return super().to_internal_value(data)


class IdField(serializers.CharField):
    """Opaque text. A whole number is taken as its digits."""

    def __init__(self, *, in_path: bool = True, **options: Any) -> None:
        super().__init__(max_length=limits.ID_LENGTH, trim_whitespace=False, **options)
        self.in_path = in_path

    def run_validation(self, data: Any = serializers.empty) -> Any:
        if type(data) not in (str, int):
            return super().run_validation([] if isinstance(data, float) else data)
        if fault := id_fault(str(data), in_path=self.in_path):
            raise serializers.ValidationError(f"The id {fault}.")
        return str(data)


class NumberField(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool) or not math.isfinite(number := super().to_internal_value(data)):
            self.fail("invalid")
        return number


@extend_schema_field({"oneOf": [{"type": "string", "format": "date-time"}, {"type": "number"}]})
class TimeField(serializers.DateTimeField):
    """ISO 8601 (UTC unless it says otherwise) or Unix time."""

    def to_internal_value(self, value: Any) -> datetime:
        try:
            return parse_time(str(value))
        except ValueError:
            raise serializers.ValidationError("Give an ISO 8601 time, or Unix time.") from None


def limit_field(default: int) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=limits.RESULTS, default=default)


class PageQuery(StrictSerializer):
    limit = serializers.IntegerField(min_value=1, max_value=limits.PAGE_SIZE, default=100)
    after = serializers.IntegerField(
        min_value=0, max_value=2**31 - 1, default=0, help_text="Set by the `next` link."
    )


class SearchQuery(PageQuery):
    search = serializers.CharField(default="", allow_blank=True, max_length=limits.ID_LENGTH)


def repeated_field(help_text: str) -> serializers.ListField:
    """An option that may be given several times."""
    return serializers.ListField(
        # Together the values must fit in a URL that the web server accepts.
        child=serializers.CharField(max_length=limits.TITLE_LENGTH),
        required=False,
        max_length=limits.RESULTS,
        help_text=help_text,
    )


class ReadOptionsSerializer(StrictSerializer):
    """What an upload may say about its table, as `ReadOptions` takes it."""

    encoding = serializers.CharField(required=False, allow_blank=True, max_length=limits.ID_LENGTH)
    date_order = serializers.ChoiceField(["dmy", "mdy"], required=False)
    decimal = serializers.ChoiceField([".", ","], required=False)
    column = repeated_field("FIELD=HEADER: read that column as the field.")
    ignore_column = repeated_field("The header of a column that does not matter.")
    dry_run = serializers.BooleanField(
        required=False, help_text="Report how the file is understood, and store nothing."
    )

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        try:
            read_options(given)
        except UserError as error:
            raise serializers.ValidationError(for_http(str(error))) from None
        return given


class FieldErrorSerializer(serializers.Serializer):
    field = serializers.CharField(allow_blank=True)
    detail = serializers.CharField()


class ProblemSerializer(serializers.Serializer):
    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    detail = serializers.CharField()
    errors = FieldErrorSerializer(many=True, required=False)  # type: ignore[assignment]
