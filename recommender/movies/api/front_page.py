from django.urls import URLPattern, path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.movies.api.filters import FiltersQuery
from recommender.movies.api.recommendations import RANKED, RecommendingView, ViewerQuery
from recommender.movies.api.results import RecommendationSerializer, answer, as_json
from recommender.movies.constants import CHARTS, HOME_ROWS
from recommender.movies.operations import recommendations
from recsite.core.api.fields import limit_field
from recsite.core.api.views import READ, endpoint


class HomeQuery(FiltersQuery):
    limit = limit_field(default=10)


class HomeRowSerializer(serializers.Serializer):
    row = serializers.ChoiceField(HOME_ROWS)
    title = serializers.CharField(help_text="A heading in English.")
    results = RecommendationSerializer(many=True)


class HomeSerializer(serializers.Serializer):
    rows = HomeRowSerializer(many=True)


class RowsView(RecommendingView):
    def rows_for(self, user: str | None) -> Response:
        rows = recommendations.home(user, self.state, **self.query)
        return Response(
            {"rows": [row._asdict() | {"results": as_json(row.results)} for row in rows]}
        )


class HomeView(RowsView):
    @endpoint("get_front_page", READ, query=HomeQuery, responses={200: HomeSerializer})
    def get(self, request: Request, user: str) -> Response:
        """A whole front page, with `limit` movies in a row and none twice. The user may be new."""
        return self.rows_for(user)


class VisitorHomeView(RowsView):
    @endpoint("get_front_page_for_visitor", READ, query=HomeQuery, responses={200: HomeSerializer})
    def get(self, request: Request) -> Response:
        """The front page of somebody who is not signed in."""
        return self.rows_for(None)


def chart_route(chart: str) -> URLPattern:
    class ChartView(RecommendingView):
        @endpoint(f"get_{chart}_chart", READ, query=ViewerQuery, responses=RANKED)
        def get(self, request: Request) -> Response:
            return answer(recommendations.chart(chart, self.state, **self.query))

        get.__doc__ = CHARTS[chart]

    return path(f"charts/{chart}", ChartView.as_view())
