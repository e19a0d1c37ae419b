"""The pages that show what a site would get: a front page, the charts, and a visitor's picks."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, reverse

from recommender.movies import limits
from recommender.movies.admin.forms import FiltersForm, SearchForm, ViewerForm
from recommender.movies.admin.results import shown
from recommender.movies.constants import CHARTS
from recommender.movies.models import Movie, User
from recommender.movies.operations import recommendations
from recsite.core.admin.access import may_open
from recsite.core.admin.base import SiteAdmin
from recsite.core.ids import check_id

ROW_LENGTH = 10
CHART_PAGE = 40
USERS_OFFERED = 3


class Showcase(SiteAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.page_url("front-page/", self.front_page, "movies_front_page"),
            self.page_url("charts/", self.chart_page, "movies_charts"),
            self.page_url("pick/", self.pick_page, "movies_pick"),
            *super().get_urls(),
        ]

    def front_page(self, request: HttpRequest) -> HttpResponse:
        form, context = _viewer_form(request)
        rows = recommendations.home(form.viewer(), limit=ROW_LENGTH, **form.filters())
        return self.render_page(
            request,
            "movies/front_page.html",
            "Front page",
            rows=[(row.row, row.title, shown(row.results)) for row in rows],
            **context,
        )

    def chart_page(self, request: HttpRequest) -> HttpResponse:
        form, context = _viewer_form(request)
        name = request.GET["chart"] if request.GET.get("chart") in CHARTS else "trending"
        offsets = {str(each): each for each in range(0, limits.RANKED_DEPTH, CHART_PAGE)}
        offset = offsets.get(request.GET.get("offset", ""), 0)
        limit = min(CHART_PAGE + 1, limits.RANKED_DEPTH - offset)
        found = recommendations.chart(
            name, user=form.viewer(), limit=limit, offset=offset, **form.filters()
        )
        return self.render_page(
            request,
            "movies/chart.html",
            "Charts",
            chart=name,
            meaning=CHARTS[name],
            results=shown(found[:CHART_PAGE]),
            offset=offset,
            earlier=offset - CHART_PAGE,
            later=offset + CHART_PAGE if len(found) > CHART_PAGE else None,
            **context,
        )

    def pick_page(self, request: HttpRequest) -> HttpResponse:
        search, form = SearchForm(request.GET), FiltersForm(request.GET)
        ids = [check_id("movie", movie) for movie in request.GET.getlist("like")]
        stored = Movie.objects.in_bulk(set(ids) - {request.GET.get("drop")}, field_name="public_id")
        picked = [stored[movie] for movie in dict.fromkeys(ids) if movie in stored]
        found, _ = recommendations.for_visitor(
            [movie.public_id for movie in picked], **form.filters()
        )
        return self.render_page(
            request,
            "movies/pick.html",
            "Pick a few films",
            search=search,
            form=form,
            picked=picked,
            found=[movie for movie in search.found() if movie not in picked],
            recommended=shown(found),
        )


def _viewer_form(request: HttpRequest) -> tuple[ViewerForm, dict[str, Any]]:
    """A user's lists give their history away, so they need the right to see users."""
    form, users = ViewerForm(request.GET), User.objects.none()
    if may_open(request, reverse("admin:movies_user_changelist")):
        users = User.objects.order_by("pk")
    elif request.GET.get("user"):
        raise PermissionDenied
    else:
        del form.fields["user"]
    viewer = form.viewer()
    return form, {
        "form": form,
        "charts": CHARTS,
        "viewer": viewer,
        "person": users.filter(public_id=viewer).first() if viewer else None,
        "examples": users[:USERS_OFFERED],
    }
