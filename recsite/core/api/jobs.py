from typing import Any
from uuid import UUID

from django.urls import reverse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recsite.core.api.views import READ, ApiView, endpoint
from recsite.core.errors import NotFoundError
from recsite.core.importing.wording import everywhere, for_http
from recsite.core.models import Job


class JobSerializer(serializers.ModelSerializer):
    state = serializers.ChoiceField(
        [state for state in Job.State.values if state != Job.State.CANCELLED],
        source="public_state",
        help_text="A job that was cancelled has failed, and its error says so.",
    )

    class Meta:
        model = Job
        fields = [
            "id",
            "title",
            "state",
            "step",
            "progress",
            "report",
            "error",
            "created",
            "finished",
        ]

    def to_representation(self, job: Job) -> dict[str, Any]:
        return everywhere(super().to_representation(job), for_http)


def accepted(job: Job) -> Response:
    """The answer of a route whose work goes on in the background."""
    location = reverse("job", args=[job.pk])
    return Response(JobSerializer(job).data, status=202, headers={"Location": location})


class JobView(ApiView):
    @endpoint("get_job", READ, responses={200: JobSerializer})
    def get(self, request: Request, id: UUID) -> Response:
        """The state, progress and report of background work."""
        if job := Job.objects.filter(pk=id).first():
            return Response(JobSerializer(job).data)
        raise NotFoundError("There is no such job. Jobs are kept for a day, and failures for 30.")
