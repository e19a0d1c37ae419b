"""The public download link."""

from django.http import HttpRequest, HttpResponse
from django.urls import path, register_converter
from django.urls.converters import StringConverter
from django.views.decorators.http import require_safe

from recommender.services.api import clients
from recommender.services.operations import metrics, redirects
from recsite.core.api import problems
from recsite.core.errors import UserError


class AnyText(StringConverter):
    """Django's `path` takes no empty text, and no line break, which we refuse with the reason."""

    regex = r"[\s\S]*"


@require_safe
def go(request: HttpRequest, category: str, file: str = "") -> HttpResponse:
    query = request.META.get("QUERY_STRING", "").encode("latin-1")
    try:
        found = redirects.redirect(category, file, query, clients.locate(request))
    except UserError as error:
        response = problems.describe(error).response()
    else:
        metrics.REDIRECTS.labels(category.casefold(), found.service).inc()
        response = HttpResponse(status=302, headers={"Location": found.url})
        if found.alternates:
            # As RFC 6249 has it, which download managers follow.
            ranked = enumerate(found.alternates, 1)
            response["Link"] = ", ".join(f"<{url}>; rel=duplicate; pri={at}" for at, url in ranked)
    response["Cache-Control"] = "no-store"
    response["Access-Control-Allow-Origin"] = "*"
    return response


register_converter(AnyText, "any")
urlpatterns = [path("<str:category>/<any:file>", go), path("<str:category>", go)]
