from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.utils import timezone
from rest_framework import serializers
from rest_framework.parsers import BaseParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.services import constants, tasks
from recommender.services.api import fields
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
from recsite.core.api.views import WRITE, ApiView, endpoint
from recsite.core.errors import UserError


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
        arguments = {"holds": "measurements"} | self.query
        return accepted(tasks.import_measurements.enqueue(upload=upload, **arguments))

    def _store(self, rows: list[dict[str, Any]]) -> Response:
        from recommender.services.importing import measurements
        from recommender.services.importing.formats.rows import read_rows

        if others := self.query.keys() - {"unit", "category"}:
            raise UserError(f"{min(others)}: This option is for a file, and the body is JSON.")
        address = fields.storable_address(self.request)
        for row in rows:
            if row.get("ip") == constants.OWN_ADDRESS:
                row["ip"] = address
            row["category"] = row.get("category") or self.query.get("category")
        readings = read_rows(rows).in_unit(self.query.get("unit"), "Give ?unit=s or ?unit=ms.")
        stored = measurements.store_now(readings.dated(timezone.now()))
        counts = {"unchanged": len(readings) - stored, "skipped": readings.skipped}
        return Response({"stored": stored} | counts)


def _is_matrix(body: Any) -> bool:
    numbers = (int, float, type(None))
    return bool(body and isinstance(body, list)) and all(
        isinstance(row, list) and row and all(type(cell) in numbers for cell in row) for row in body
    )
