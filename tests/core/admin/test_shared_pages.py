import pytest
from django.contrib.auth.models import Permission, User
from django.template import Context, Template
from django.urls import reverse

from blogrec.models import Blog
from recommender.movies import models as movies
from recommender.services.models import Caller, Service


@pytest.mark.parametrize("model", [movies.Movie, movies.User, Caller, Service, Blog])
def test_every_add_form_refuses_an_id_in_use(console, model):
    model.objects.create(public_id="taken")
    before = list(model.objects.values())
    url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_add")
    page = console.post(url, {"public_id": "taken", "title": "Other", "country": "DE"})
    assert "with this id already exists" in page.text
    assert list(model.objects.values()) == before


def test_a_link_is_offered_only_to_those_who_may_follow_it(site, rf):
    staff = User.objects.create_user("staff", is_staff=True)
    staff.user_permissions.add(Permission.objects.get(codename="view_movie"))
    request = rf.get("/")
    request.user = staff
    page = Template(
        "{% load console %}{% link name 'admin:movies_movie_change' 7 %}"
        "|{% link name 'admin:movies_user_change' 7 %}|{% button 'Import' 'admin:movies_import' %}"
    ).render(Context({"request": request, "name": "<Up>"}))
    assert page == (
        '<a class="rs-link" href="/admin/movies/movie/7/change/">&lt;Up&gt;</a>|&lt;Up&gt;|'
    )
