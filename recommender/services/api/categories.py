from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.services.operations import categories, status
from recsite.core import limits
from recsite.core.api.fields import StrictSerializer
from recsite.core.api.views import READ, WRITE, ApiView, endpoint, results_of


class CategorySerializer(StrictSerializer):
    public = serializers.BooleanField(default=False, help_text="Whether /go serves it.")
    check_path = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=limits.URL_LENGTH,
        help_text="What the site's checks add to each service's URL.",
    )


class NamedCategorySerializer(CategorySerializer):
    category = serializers.CharField(source="name")


class ServiceStatusSerializer(serializers.Serializer):
    service = serializers.CharField()
    enabled = serializers.BooleanField(source="service.enabled")
    weight = serializers.FloatField(source="service.weight")
    state = serializers.ChoiceField(status.STATES)
    since = serializers.DateTimeField(allow_null=True)
    last_checked = serializers.DateTimeField(allow_null=True)
    detail = serializers.CharField(allow_blank=True, help_text="Why it is in that state.")
    down_from = serializers.ListField(
        child=serializers.CharField(), help_text="Places whose callers report it down."
    )


class CategoryHealthSerializer(serializers.Serializer):
    all_down = serializers.BooleanField(help_text="Every enabled service is down.")
    results = ServiceStatusSerializer(many=True, source="services")


class CategoriesView(ApiView):
    @endpoint("list_categories", READ, responses={200: results_of(NamedCategorySerializer)})
    def get(self, request: Request) -> Response:
        """Every category of services, by name."""
        return Response({"results": NamedCategorySerializer(categories.every(), many=True).data})


class CategoryView(ApiView):
    @endpoint("get_category", READ, responses={200: CategorySerializer})
    def get(self, request: Request, category: str) -> Response:
        """Whether a category is public, and where its services are checked."""
        return Response(CategorySerializer(categories.get(category)).data)

    @endpoint("put_category", WRITE, body=CategorySerializer, responses={200: CategorySerializer})
    def put(self, request: Request, category: str) -> Response:
        """Replace its settings. Anybody may follow `/go/{category}/{path}` of a public one."""
        stored = categories.describe(category, **self.validated(CategorySerializer))
        return Response(CategorySerializer(stored).data)


class CategoryHealthView(ApiView):
    @endpoint("get_category_health", READ, responses={200: CategoryHealthSerializer})
    def get(self, request: Request, category: str) -> Response:
        """Which of its services are up, and since when."""
        return Response(CategoryHealthSerializer(status.of(categories.get(category))).data)
