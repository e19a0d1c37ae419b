from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.movies import limits, tasks
from recsite.core.api.fields import NumberField, ReadOptionsSerializer, repeated_field
from recsite.core.api.jobs import JobSerializer, accepted
from recsite.core.api.views import WRITE, ApiView, endpoint
from recsite.core.errors import TooLargeError
from recsite.core.limits import MB


class ExportSerializer(ReadOptionsSerializer):
    file = serializers.FileField(help_text="Under the name that the film site gave it.")
    scale = NumberField(required=False, help_text="The highest possible rating.")
    min_rating = NumberField(required=False, help_text="The least rating of a like.")
    zero = serializers.ChoiceField(["unrated", "lowest"], required=False)
    feedback = repeated_field("WORD=MEANING: like, dislike, view or skip.")


class ImportsView(ApiView):
    parser_classes = [MultiPartParser]

    @endpoint(
        "import_personal_export", WRITE, body=ExportSerializer, responses={202: JobSerializer}
    )
    def post(self, request: Request, user: str) -> Response:
        """Import one person's Letterboxd export (the zip, or a file from it) or IMDb ratings."""
        if int(request.META.get("CONTENT_LENGTH") or 0) > limits.PERSONAL_EXPORT_BYTES:
            raise TooLargeError(f"The file is over {limits.PERSONAL_EXPORT_BYTES // MB} MB.")
        given = self.validated(ExportSerializer)
        return accepted(tasks.import_export.enqueue(upload=given.pop("file"), user=user, **given))
