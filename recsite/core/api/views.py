"""The base of every API route: who may call it, which options it takes, and its schema."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any
from urllib.parse import parse_qs

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import exceptions, serializers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from recsite.core.api import keys, problems
from recsite.core.api.fields import ProblemSerializer, StrictSerializer
from recsite.core.errors import UserError
from recsite.core.ids import check_id
from recsite.core.snapshots import changes
from recsite.core.snapshots.changes import LogState

PUBLIC, READ, WRITE, PROBE = "public", "read", "write", "probe"

SerializerClass = type[serializers.Serializer]


@dataclass(frozen=True)
class Endpoint:
    scope: str
    # One instance serves every request: validating keeps no state, and copying fields is slow.
    query: StrictSerializer
    takes_body: bool
    open_to_probes: bool


def endpoint[Method: Callable[..., Any]](
    name: str,
    scope: str,
    *,
    query: type[StrictSerializer] = StrictSerializer,
    body: Any = None,
    responses: dict[int, Any],
    open_to_probes: bool = False,
) -> Callable[[Method], Method]:
    """Declare a method of an `ApiView`. `name` is its operation id, and its docstring is shown."""

    def declare(method: Method) -> Method:
        declared = Endpoint(scope, query(), body is not None, open_to_probes)
        method.endpoint = declared  # type: ignore[attr-defined]
        answers: dict[Any, Any] = {**responses, ("default", problems.MEDIA_TYPE): ProblemSerializer}
        security: Any = [{}] if scope == PUBLIC else [{"key": []}]
        return extend_schema(
            operation_id=name,
            parameters=[] if query is StrictSerializer else [query],
            request=body,
            responses=answers,
            auth=security,
        )(method)

    return declare


@cache
def results_of(item: SerializerClass, paged: bool = False) -> serializers.Serializer:
    """The schema of a ranked answer, or of a page of a list."""
    fields: dict[str, Any] = {"results": item(many=True)}
    if paged:
        fields["next"] = serializers.CharField(allow_null=True, help_text="The next page's URL.")
    name = item.__name__.removesuffix("Serializer") + ("Page" if paged else "Results")
    return inline_serializer(name, fields)


class AlwaysJson(DefaultContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class ApiView(APIView):
    """After `initial`, `query` holds the validated options and `state` the domain's state."""

    domain = ""
    content_negotiation_class = AlwaysJson
    format_kwarg = None
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]

    query: dict[str, Any]
    key_scope: str
    state: LogState

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        request.accepted_renderer, request.accepted_media_type = self.perform_content_negotiation(
            request
        )
        method = (request.method or "").lower()
        if method not in self.http_method_names or not hasattr(self, method):
            raise exceptions.MethodNotAllowed(method.upper())
        declared: Endpoint = getattr(self, method).endpoint
        self._authorize(request, declared)
        for noun, value in kwargs.items():
            check_id(noun, str(value))
        self.query = dict(_read_query(declared.query, request.META.get("QUERY_STRING", "")))
        if not declared.takes_body and request.META.get("CONTENT_LENGTH") and request.data:
            raise UserError("This route takes no body.")

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        """Untie DRF's reference cycles, so that the garbage collector has nothing to do."""
        response = super().finalize_response(request, response, *args, **kwargs)
        if isinstance(response, Response):
            response.render().renderer_context.clear()
        request.parser_context.clear()
        vars(self).pop("head", None)
        return response

    def validated(self, serializer: SerializerClass, **options: Any) -> Any:
        """The request's body."""
        return serializer(**options).run_validation(self.request.data)

    def page(self, rows: QuerySet[Any], item: SerializerClass, key: str = "pk") -> Response:
        """One page of a list, for a `PageQuery`. `key` is a unique, indexed integer."""
        later = rows.filter(**{f"{key}__gt": self.query["after"]}).order_by(key)
        return self.page_of(list(later[: self.query["limit"] + 1]), item, key)

    def page_of(self, found: list[Any], item: SerializerClass, key: str) -> Response:
        """The same, given the page's items and, if there is one, the item after them."""
        limit = self.query["limit"]
        last = getattr(found[limit - 1], key) if len(found) > limit else None
        return self._paged(found[:limit], item, last)

    def ranked_page(self, rows: Sequence[Any] | QuerySet[Any], item: SerializerClass) -> Response:
        """One page of a list that is in an order of its own. `after` counts the rows before it."""
        start, limit = self.query["after"], self.query["limit"]
        found = list(rows[start : start + limit + 1])
        return self._paged(found[:limit], item, start + limit if len(found) > limit else None)

    def _paged(self, found: list[Any], item: SerializerClass, after: int | None) -> Response:
        url = self.request.build_absolute_uri()
        next_page = None if after is None else replace_query_param(url, "after", after)
        return Response({"results": item(found, many=True).data, "next": next_page})

    def _authorize(self, request: Request, declared: Endpoint) -> None:
        domain = self.domain
        if declared.scope == PUBLIC:
            if domain:
                self.state = changes.state(domain)
            return
        scheme, _, key = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            raise NoKeyError("Send an API key, as in `Authorization: Bearer KEY`.")
        if (granted := keys.check(key.strip(), domain)) is None:
            raise NoKeyError("This API key is unknown or revoked.")
        self.key_scope, self.state = granted
        is_probing = self.key_scope == PROBE and declared.open_to_probes
        if self.key_scope not in (declared.scope, WRITE) and not is_probing:
            raise exceptions.PermissionDenied(f"This needs a key with the {declared.scope} scope.")


class NoKeyError(UserError):
    status = 401


@lru_cache(maxsize=256)
def _read_query(serializer: StrictSerializer, text: str) -> dict[str, Any]:
    """Most requests repeat a few query strings."""
    options: dict[str, Any] = {}
    decoded = text.encode("latin-1").decode(errors="replace")
    for name, values in parse_qs(decoded, keep_blank_values=True).items():
        may_repeat = isinstance(serializer.fields.get(name), serializers.ListField)
        if len(values) > 1 and not may_repeat:
            raise exceptions.ValidationError({name: ["Give this option once."]})
        options[name] = values if may_repeat else values[0]
    return serializer.run_validation(options)
