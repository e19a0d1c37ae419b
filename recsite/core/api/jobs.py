from uuid import UUID

from django.urls import reverse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recsite.core.api.views import READ, ApiView, endpoint
from recsite.core.errors import NotFoundError
from recsite.core.models import Job


class JobSerializer(serializers.ModelSerializer):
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
        raise NotFoundError("There is no such job. Finished jobs are kept for about a day.")
