from django.http import HttpResponse
from rest_framework.request import Request

from recsite.core.api.views import READ, ApiView, endpoint
lazy from recsite.core.observability import metrics

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class MetricsView(ApiView):
    schema = None

    @endpoint("get_metrics", READ, responses={200: str})
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(metrics.exposition(), content_type=MEDIA_TYPE)
