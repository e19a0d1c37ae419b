from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from blogrec.api.related import RelatedView
from blogrec.views import demo, widget
from recommender.movies.views import demo_poster
from recsite.core import error_pages
from recsite.core.api.jobs import JobView
from recsite.core.api.metrics import MetricsView
from recsite.core.observability import health

api: list[URLPattern | URLResolver] = [
    # Routes are tried in order, and every page view of every blog asks this one.
    path("blogs/<str:blog>/related", RelatedView.as_view()),
    path("", include("recommender.movies.urls")),
    path("", include("recommender.services.urls")),
    path("", include("blogrec.urls")),
    path("jobs/<uuid:id>", JobView.as_view(), name="job"),
]

handler400 = error_pages.bad_request
handler403 = error_pages.forbidden
handler404 = error_pages.not_found
handler500 = error_pages.server_error

urlpatterns = [
    path("api/v1/", include(api)),
    path("go/", include("recommender.services.api.go")),
    path("api/schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerSplitView.as_view(), name="docs"),
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("metrics", MetricsView.as_view()),
    path("widget.js", widget.script, name="widget"),
    path("demo-blog/", demo.page, name="demo_blog"),
    path("demo-blog/<slug:slug>", demo.page),
    path("demo-posters/<slug:movie>.svg", demo_poster, name="demo_poster"),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]
