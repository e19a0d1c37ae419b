import json
from typing import Any
from zlib import crc32

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from blogrec import limits
from blogrec.operations.related import DEFAULT_LIMIT, related_to
from recsite.core.api.fields import StrictSerializer, limit_field
from recsite.core.api.views import PUBLIC, ApiView, endpoint, results_of

_CACHED = f"public, max-age={limits.CACHE_SECONDS}"
CACHE_CONTROL = {200: _CACHED, 304: _CACHED, 404: "public, max-age=60"}


class RelatedSerializer(serializers.Serializer):
    url = serializers.CharField()
    title = serializers.CharField()
    score = serializers.FloatField()
    image = serializers.CharField(allow_null=True)
    date = serializers.DateTimeField(allow_null=True)


class RelatedQuery(StrictSerializer):
    url = serializers.CharField(max_length=limits.READER_URL_LENGTH)
    limit = limit_field(default=DEFAULT_LIMIT)


class RelatedView(ApiView):
    @endpoint(
        "find_related_posts",
        PUBLIC,
        query=RelatedQuery,
        responses={200: results_of(RelatedSerializer), 304: None},
    )
    def get(self, request: Request, blog: str) -> HttpResponse:
        """The posts to show under the one at `url`. There are at most 20. Needs no key."""
        results = related_to(blog, self.query["url"], self.query["limit"])
        body = json.dumps({"results": results}).encode()
        etag = f'"{len(body):x}-{crc32(body):x}"'
        if etag in request.META.get("HTTP_IF_NONE_MATCH", ""):
            return HttpResponse(status=304, headers={"ETag": etag})
        return HttpResponse(body, "application/json", headers={"ETag": etag})

    def finalize_response(self, request: Request, response: Any, *_: Any, **__: Any) -> Any:
        """Errors get these headers too, or a browser would hide them from the page."""
        response["Access-Control-Allow-Origin"] = "*"
        response["Cache-Control"] = CACHE_CONTROL.get(response.status_code, "no-store")
        if response.status_code == 405:
            response["Allow"] = "GET, HEAD"
        return response
