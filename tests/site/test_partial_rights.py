"""Staff with some rights are offered only what they may do, and can change nothing else."""

from urllib.parse import urljoin, urlsplit

import lxml.html
import pytest
from django.apps import apps
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import resolve, reverse

from blogrec.models import Blog
from recommender.services import tasks
from recsite.core.admin.access import may_open
from recsite.core.admin.forms import FORMS
from recsite.core.models import Job
from tests.site.test_access import ADMIN, OPEN_TO_ANY_STAFF, example_of

CALLS = b"user,service,response_time_ms\nann,mirror,20\n"


def views():
    return Permission.objects.filter(codename__startswith="view_")


def staff_with(permissions):
    account = User.objects.create_user(f"staff{User.objects.count()}", is_staff=True)
    account.user_permissions.set(permissions)
    client = Client()
    client.force_login(account, backend="django.contrib.auth.backends.ModelBackend")
    return client


def named(rights):
    pairs = [right.split(".") for right in rights]
    return [Permission.objects.get(content_type__app_label=a, codename=c) for a, c in pairs]


def data():
    models = [it for it in apps.get_models() if it._meta.app_label not in ("sessions", "auth")]
    return {model: list(model.objects.values_list()) for model in models}


@pytest.fixture
def stocked(api, command, write):
    api("PUT", "users/ann/likes/1")
    posts = "url,title,text\nhttps://b.test/a,Bees,Bee hives\nhttps://b.test/b,Hives,Bee hives\n"
    command("import_posts", "bees", write(posts))
    command("import_measurements", write(CALLS), "--category", "files")
    command("rebuild", "movies")


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_an_upload_needs_every_one_of_its_rights_before_it_is_queued(site, form):
    Blog.objects.create(public_id="bees")
    url = form.url({"blog": "bees"})

    def upload(client):
        file = SimpleUploadedFile("a.csv", CALLS)
        return client.post(url, {"file": file, "holds": "services"}, follow=True).status_code

    for missing in form.rights:
        assert upload(staff_with([*views(), *named(set(form.rights) - {missing})])) == 403
    assert not Job.objects.exists()
    # It ends on the page of the job, which needs no further right.
    assert upload(staff_with(named(form.rights))) == 200
    assert Job.objects.get().upload


def test_other_people_s_jobs_are_hidden_and_cannot_be_steered(site, run_jobs):
    form = FORMS[tasks.import_measurements.name]
    file = SimpleUploadedFile("salaries.csv", b"no,table")
    page = staff_with(named(form.rights)).post(form.url({}), {"file": file, "holds": "callers"}).url
    run_jobs()
    other, viewer = staff_with(named(form.rights)), staff_with(views())
    assert "salaries" not in other.get("/admin/").text
    assert other.get(page).status_code == 403
    assert "salaries" in viewer.get(page).text
    actions = [
        page.replace("change", action) for action in ("change", "cancel", "discard", "retry")
    ]
    assert {viewer.post(url, {"holds": "callers"}).status_code for url in actions} == {403}
    assert Job.keeping_upload().count() == 1


@pytest.mark.slow
def test_a_viewer_changes_nothing_by_posting_to_any_page(stocked):
    viewer, before = staff_with(views()), data()
    keys = {model._meta.model_name: model.objects.first() for model in before}
    for route in sorted(set(ADMIN) - OPEN_TO_ANY_STAFF):
        row = keys.get([*route.split("/"), "", ""][2])
        url = example_of(route).replace("/1/", f"/{row.pk}/" if row else "/1/")
        viewer.post(url, {"post": "yes", "public_id": "new", "domain": "movies", "name": "new"})
    assert data() == before


@pytest.mark.slow
def test_no_link_or_button_leads_to_a_refusal(stocked):
    ours = views().filter(content_type__app_label__in=["movies", "services", "blogrec", "core"])
    refusals = set()
    for permissions in [views(), *([each] for each in ours)]:
        client, waiting, seen = staff_with(permissions), [("/admin/", "")], set()
        while waiting:
            url, source = waiting.pop()
            if (route := resolve(urlsplit(url).path).route) in seen:
                continue
            seen.add(route)
            response = client.get(url, follow=True)
            if response.status_code != 200:
                refusals.add((source, url))
            if "html" not in response["Content-Type"]:
                continue
            page = lxml.html.fromstring(response.text)
            for action in page.xpath("//form[@method='post'][.//button]/@action|//@formaction"):
                path = urlsplit(urljoin(url, action)).path
                if not may_open(response.wsgi_request, path):
                    refusals.add((url, action))
            links = (urljoin(url, link) for link in page.xpath("//a/@href"))
            waiting += [(link, url) for link in links if link.startswith(reverse("admin:index"))]
    assert refusals == set()
