"""The pages of the demo's blog."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from blogrec.importing.demo import HOME, TITLE, posts


def page(request: HttpRequest, slug: str = "") -> HttpResponse:
    if not settings.DEMO or (slug and slug not in posts()):
        raise Http404
    context = {"title": TITLE, "posts": posts(), "post": posts().get(slug), "home": HOME}
    return render(request, "blogrec/demo.html", context)
