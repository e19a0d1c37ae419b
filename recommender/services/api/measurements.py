from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.utils import timezone
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.parsers import BaseParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.services import constants, tasks
from recommender.services.api import clients, fields
from recommender.services.models import Service
from recommender.services.operations import catalogue
from recsite.core import limits
from recsite.core.api.fields import (
    IdField,
    NumberField,
    ReadOptionsSerializer,
    StrictSerializer,
    TimeField,
)
from recsite.core.api.jobs import JobSerializer, accepted
from recsite.core.api.parsers import BoundedJSONParser
from recsite.core.api.views import PROBE, WRITE, ApiView, endpoint
from recsite.core.errors import UserError
lazy from recommender.services.importing import measurements
lazy from recommender.services.importing.formats.rows import read_rows


class MeasurementSerializer(StrictSerializer):
    user = IdField()
    service = IdField(in_path=False)
    response_time = NumberField(
        required=False, allow_null=True, help_text="0: not measured. -1: failed."
    )
    throughput = NumberField(required=False, allow_null=True, help_text="In kbit/s.")
    ok = serializers.BooleanField(required=False, allow_null=True)
    timestamp = TimeField(required=False, allow_null=True)
    ip = fields.caller_ip_field()
    asn = fields.AsnField()
    country = fields.country_field()
    category = fields.name_field()

    def validate(self, row: dict[str, Any]) -> dict[str, Any]:
        if not row.keys() & {*constants.METRICS, "ok"}:
            raise serializers.ValidationError("Give a response_time, a throughput or ok.")
        return row


class MeasurementsFileSerializer(StrictSerializer):
    file = serializers.FileField()


class MeasurementsQuery(ReadOptionsSerializer):
    unit = serializers.ChoiceField(list(constants.SECONDS_IN), required=False)
    user = IdField(required=False, help_text="For a file with no user column.")
    category = fields.name_field()
    metric = serializers.ChoiceField(constants.METRICS, required=False, help_text="For a matrix.")
    holds = serializers.ChoiceField(list(tasks.CONTENTS), required=False, help_text="For a file.")


class MeasurementsStoredSerializer(serializers.Serializer):
    stored = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    skipped = serializers.IntegerField()
    note = serializers.CharField(required=False, help_text="If `ip=me` gave no place, why not.")


class TableParser(BaseParser):
    """A body that is the file itself."""

    media_type = "text/*"

    def parse(self, stream: Any, *_: Any, **__: Any) -> Any:
        content = stream.read()
        return {"file": SimpleUploadedFile("measurements.csv", content)}


class MeasurementsView(ApiView):
    parser_classes = [BoundedJSONParser, MultiPartParser, TableParser]

    @endpoint(
        "add_measurements",
        WRITE,
        query=MeasurementsQuery,
        body={
            "application/json": MeasurementSerializer(many=True),
            "multipart/form-data": MeasurementsFileSerializer,
        },
        responses={200: MeasurementsStoredSerializer, 202: JobSerializer},
        open_to_probes=True,
    )
    def post(self, request: Request) -> Response:
        """Store up to 10,000 rows, whole or not at all, for the very next answer.

        A file in any form that `import_measurements` reads goes to a job, and so does a matrix
        written as lists of numbers.
        """
        if request.content_type.startswith(("multipart/", "text/")):
            return self._import(self.validated(MeasurementsFileSerializer)["file"])
        if _is_matrix(request.data):
            lines = ("\t".join(str(cell or 0) for cell in row) for row in request.data)
            return self._import(SimpleUploadedFile("matrix.tsv", "\n".join(lines).encode()))
        return self._store(
            self.validated(MeasurementSerializer, many=True, max_length=limits.ROWS_PER_REQUEST)
        )

    def _import(self, upload: UploadedFile) -> Response:
        # A file can describe services too.
        if self.key_scope == PROBE:
            raise PermissionDenied("A probe's key sends rows as JSON. A file needs a write key.")
        arguments = {"holds": "measurements"} | self.query
        return accepted(tasks.import_measurements.enqueue(upload=upload, **arguments))

    def _store(self, rows: list[dict[str, Any]]) -> Response:
        if others := self.query.keys() - {"unit", "category"}:
            raise UserError(f"{min(others)}: This option is for a file, and the body is JSON.")
        address, country = (
            clients.storable_address(self.request),
            clients.proxy_country(self.request),
        )
        notes = {}
        if any(row.get("ip") == constants.OWN_ADDRESS and not row.get("country") for row in rows):
            notes = clients.note_on_address(self.request)
        for row in rows:
            if row.get("ip") == constants.OWN_ADDRESS:
                row["ip"], row["country"] = address, row.get("country") or country
            row["category"] = row.get("category") or self.query.get("category")
        if self.key_scope == PROBE:
            _leave_categories_alone(rows)
        readings = read_rows(rows).in_unit(self.query.get("unit"), "Give ?unit=s or ?unit=ms.")
        stored = measurements.store_now(readings.dated(timezone.now()))
        counts = {"unchanged": len(readings) - stored, "skipped": readings.skipped}
        return Response({"stored": stored} | counts | notes)


def _leave_categories_alone(rows: list[dict[str, Any]]) -> None:
    """Moving services in and out of a category would let a probe steer its downloads."""
    known = catalogue.existing(Service, {row["service"] for row in rows})
    for row in rows:
        if row["service"] in known:
            del row["category"]


def _is_matrix(body: Any) -> bool:
    numbers = (int, float, type(None))
    return bool(body and isinstance(body, list)) and all(
        isinstance(row, list) and row and all(type(cell) in numbers for cell in row) for row in body
    )
