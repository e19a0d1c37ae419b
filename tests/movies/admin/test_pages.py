import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from recommender.movies.models import Movie, User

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
