import pytest
from django.contrib.auth.models import Permission
from django.contrib.auth.models import User as Staff
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from recommender.movies import limits
from recommender.movies.models import Movie, User
from recommender.movies.operations import merges

pytestmark = pytest.mark.usefixtures("published_example")


def url(model, page, public_id=None):
    keys = [model.objects.get(public_id=public_id).pk] if public_id else []
    return reverse(f"admin:movies_{model._meta.model_name}_{page}", args=keys)


def test_users_and_movies_are_searched(console, api):
    api("PUT", "movies/3", {"title": "The Third Film"})
    assert list(
        map(str, console.get(url(User, "changelist"), {"q": "U2"}).context["cl"].result_list)
    ) == ["U2"]
    found = console.get(url(Movie, "changelist"), {"q": "film third"}).context["cl"].result_list
    assert [movie.public_id for movie in found] == ["3"]


def test_a_users_page_shows_who_is_nearest_and_what_they_share(console, api):
    api("PUT", "movies/1", {"title": "<script>One</script>"})
    response = console.get(url(User, "change", "U1"))
    shown = [
        (str(each.user), list(map(str, each.shared))) for each in response.context["neighbours"]
    ]
    assert shown == [("U3", ["3", "<script>One</script>"]), ("U2", ["3"])]
    assert "<script>One" not in response.text


def test_edits_and_deletions_reach_the_answers(console, api):
    console.post(url(User, "delete", "U3"), {"post": "yes"})
    assert api.results("users/U1/similar") == [{"user": "U2", "score": 1}]
    console.post(url(Movie, "delete", "3"), {"post": "yes"})
    assert api.results("users/U1/similar") == []
    console.post(url(User, "add"), {"public_id": "new"})
    assert api.results("users/new/similar") == []
    console.post(url(Movie, "change", "1"), {"title": "One", "genres": "Drama, War"})
    assert api("GET", "movies/1").json()["genres"] == ["Drama", "War"]


def test_an_upload_becomes_a_job_with_a_report(console, api, run_jobs, settings):
    file = SimpleUploadedFile("my likes.csv", b"user;movie;rating\nU2;1;9\nU2;7;10\nU2;;1\n")
    job_page = console.post(reverse("admin:movies_import"), {"file": file, "scale": 10}).url
    assert "Waiting for a worker" in console.get(job_page).text
    run_jobs()
    assert "The movie id is empty." in console.get(job_page).text
    assert api.results("users/U1/similar") == [{"user": "U2", "score": 3}]
    assert list((settings.DATA_DIR / "uploads").iterdir()) == []


def test_an_upload_that_fails_says_why(console, run_jobs):
    file = SimpleUploadedFile("films.csv", b"name\nHeat\n")
    job_page = console.post(reverse("admin:movies_import_movies"), {"file": file}).url
    run_jobs()
    assert "films.csv has no movie column" in console.get(job_page).text
    assert "Import movies from films.csv" in console.get(reverse("admin:index")).text


def test_an_id_that_is_in_use_or_merged_is_refused(console, api, run_jobs):
    api("PUT", "movies/1", {"title": "Jumanji"})
    merges.merge("9", "1")
    run_jobs()
    for movie, cause in ("1", "already exists: “Jumanji”"), ("9", "merged into “Jumanji”"):
        assert cause in console.post(url(Movie, "add"), {"public_id": movie, "title": "Heat"}).text
    assert "already exists" in console.post(url(User, "add"), {"public_id": "U1"}).text
    assert api("GET", "movies/1").json()["title"] == "Jumanji"


def test_a_delete_says_what_goes_with_it(console, api, monkeypatch):
    def going(model, public_id):
        return console.get(url(model, "delete", public_id)).context["deleted_objects"]

    api("PUT", "users/U2/dislikes/1")
    api("PUT", "users/U2/seen/4")
    merges.adopt("1", ["old"])
    assert going(User, "U2") == ["2 likes", "1 dislike", "1 viewing"]
    assert going(Movie, "1") == ["2 likes", "1 dislike", "the merged id old"]
    monkeypatch.setattr(limits, "QUICKLY_COUNTED_OPINIONS", 5)
    assert going(Movie, "3") == ["3 likes", "its dislikes and viewings"]


def test_a_second_click_on_merge_leads_to_the_same_job(console, run_jobs):
    page = reverse("admin:movies_merge", args=[Movie.objects.get(public_id="9").pk])
    form = {"into": "1", "csrfmiddlewaretoken": "one showing"}
    job_page = console.post(page, form).url
    assert console.post(page, {"into": "1"}).url == job_page
    assert len(run_jobs()) == 1
    assert console.post(page, form).url == job_page


def test_merge_offers_the_movies_of_the_same_title(console, api):
    for movie, title in ("1", "Emma (1996)"), ("3", "EMMA (1997)"), ("4", "Emma (2020)"):
        api("PUT", f"movies/{movie}", {"title": title})
    page = console.get(reverse("admin:movies_merge", args=[Movie.objects.get(public_id="1").pk]))
    assert list(map(str, page.context["found"])) == ["EMMA (1997)"]


def test_a_users_dislikes_and_viewings_are_listed(console, api):
    api("PUT", "users/U2/dislikes/1")
    api("PUT", "users/U2/seen/4")
    for opinion, movie in ("dislike", "1"), ("seen", "4"):
        page = console.get(url(User, "change", "U2"), {"opinion": opinion})
        assert [str(each.movie) for each in page.context["opinions"]] == [movie]


def test_genres_are_chosen_from_a_menu(console, api):
    api("PUT", "movies/1", {"genres": ["War", "Drama"]})
    for page in reverse("admin:movies_pick"), url(Movie, "add"):
        assert '<option value="War"' in console.get(page).text
    console.post(url(Movie, "change", "3"), {"genres": ["Drama", "Noir"], "tags": "a, b\r\nc"})
    stored = api("GET", "movies/3").json()
    assert (stored["genres"], stored["tags"]) == (["Drama", "Noir"], ["a, b", "c"])
    found = console.get(url(Movie, "changelist"), {"genre": "War"}).context["cl"].result_list
    assert list(map(str, found)) == ["1"]


def test_a_users_front_page_needs_the_right_to_see_users(client):
    staff = Staff.objects.create_user("staff", is_staff=True)
    staff.user_permissions.add(Permission.objects.get(codename="view_movie"))
    client.force_login(staff, backend="django.contrib.auth.backends.ModelBackend")
    for page in reverse("admin:movies_front_page"), reverse("admin:movies_charts"):
        visitors = client.get(page)
        assert (visitors.status_code, "user=U1" in visitors.text) == (200, False)
        assert client.get(page, {"user": "U1"}).status_code == 403
