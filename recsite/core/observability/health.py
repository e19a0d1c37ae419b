"""Probes for a load balancer or a process manager."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from recsite.core.errors import UnavailableError
from recsite.core.snapshots import live


def alive(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "alive"})


def ready(request: HttpRequest) -> HttpResponse:
    if reasons := live.not_ready():
        raise UnavailableError(" ".join(reasons))
    return JsonResponse({"status": "ready"})
