"""Recommendations through the API, the commands and the admin, on the demo's data."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from recommender.movies import tasks
from recommender.movies.constants import MOVIES
from recommender.movies.importing import demo
from recommender.movies.models import Movie, User
from recommender.movies.serving.recommender import Recommender
from recsite.core import domains
from recsite.core.api import keys
from recsite.core.progress import Progress
from recsite.core.snapshots import published, rebuilds
from tests.conftest import Api

ROUTE = "users/demo-001/recommendations"


@pytest.fixture(autouse=True)
def films(command, monkeypatch):
    monkeypatch.setattr(demo, "USER_COUNT", 40)
    demo.create()
    command("rebuild", "movies")


@pytest.fixture
def trainings(monkeypatch):
    calls, train = [], Recommender.train
    monkeypatch.setattr(Recommender, "train", lambda self: calls.append(train(self)))
    return calls


def movies(api, route=ROUTE, **query):
    return [row["movie"] for row in api.results(route, **query)]


def fold():
    rebuilds.compact.run_here(Progress(), domain="movies")


def test_an_answer_has_titles_and_reasons_and_takes_one_query(api, django_assert_num_queries):
    liked = set(movies(api, "users/demo-001/likes", limit=1000))
    api.results(ROUTE)
    with django_assert_num_queries(1):
        results = api.results(ROUTE)
    assert len(results) == 10
    for row in results:
        assert row["title"] == Movie.objects.get(public_id=row["movie"]).title
        assert row["because"] and set(row["because"]) <= liked


def test_no_opinion_comes_back_live_or_after_a_fold_or_a_build(api, command):
    first = movies(api, limit=3)
    for movie, opinion in zip(first, ("likes", "dislikes", "seen"), strict=True):
        api("PUT", f"users/demo-001/{opinion}/{movie}")
    for step in (lambda: None, fold, lambda: command("rebuild", "movies")):
        step()
        assert not set(first) & set(movies(api, limit=100))
    api("DELETE", f"users/demo-001/seen/{first[2]}")
    assert first[2] in movies(api, limit=100)


def test_a_change_to_the_catalogue_is_in_the_next_answer(api):
    api("PUT", "movies/new", {"title": "New", "year": 2031, "genres": ["Western"]})
    [row] = api.results(ROUTE, year_from=2030, genre="western,noir")
    assert (row["movie"], row["title"], row["basis"]) == ("new", "New", "genres")
    alike = movies(api, "movies/new/similar", limit=3)
    assert {movie.genres for movie in Movie.objects.filter(public_id__in=alike)} == {"Western"}
    api("PATCH", "movies/new", {"title": "Renamed"})
    assert api.results(ROUTE, year_from=2030)[0]["title"] == "Renamed"
    api("DELETE", "movies/new")
    assert api.results(ROUTE, year_from=2030) == []


def test_exclusions_go_in_the_query_or_the_body(api):
    first, second, *rest = movies(api, limit=4)
    assert movies(api, limit=2, exclude=f"{first},{second}") == rest
    answer = api("POST", ROUTE, {"exclude": [first, second]}, limit=2)
    assert [row["movie"] for row in answer.json()["results"]] == rest


def test_a_visitor_needs_only_a_read_key_and_leaves_nothing(api):
    reader, liked = (
        Api(keys.create_key("reader", "read")),
        movies(api, "users/demo-001/likes", limit=1000),
    )
    answer = reader("POST", "recommendations", {"likes": [*liked, "no such"], "limit": 3}).json()
    assert (len(answer["results"]), answer["unknown"]) == (3, ["no such"])
    assert (User.objects.count(), Movie.objects.filter(public_id="no such").exists()) == (40, False)
    popular = reader("POST", "recommendations", {"likes": []}).json()["results"]
    api("PUT", "users/newcomer")
    assert api.results("users/newcomer/recommendations") == popular
    assert {row["basis"] for row in popular} == {"trending"}


def test_mistakes_are_named(api):
    for method, route, body, query, status, cause in [
        ("GET", "users/nobody/recommendations", None, {}, 404, "no user"),
        ("GET", "movies/nothing/similar", None, {}, 404, "no movie"),
        ("GET", ROUTE, None, {"limit": 101}, 400, "limit"),
        ("GET", ROUTE, None, {"year_from": 2000, "year_to": 1990}, 400, "year_from"),
        ("GET", ROUTE, None, {"genres": "Crime"}, 400, "genres"),
        ("POST", "recommendations", {}, {}, 400, "likes"),
        ("POST", "recommendations", {"likes": [], "limit": 1}, {"limit": 2}, 400, "not in both"),
    ]:
        answer = api(method, route, body, **query)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), route


def test_the_command_gives_the_routes_answers(api, command):
    printed = command("recommend_movies", "demo-001", "--genre", "Crime", "--limit", 3)
    assert list(printed.rows[0]) == ["user", "rank", "movie", "score", "title"]
    assert [row["movie"] for row in printed.rows] == movies(api, genre="Crime", limit=3)
    api("PUT", "users/newcomer")
    printed = command("recommend_movies", "--all", "--limit", 1, "--reasons")
    *regulars, newcomer = [row["basis"] for row in printed.rows]
    assert (len(regulars), "trending" in regulars, newcomer) == (40, False, "trending")
    assert "popular" in printed.err
    with pytest.raises(CommandError, match="no user"):
        command("recommend_movies", "nobody")


def test_evaluate_compares_the_model_with_baselines_on_both_splits(command, monkeypatch):
    monkeypatch.setattr(demo, "USER_COUNT", 400)
    demo.create()
    scores = {(row["method"], row["split"]): row for row in command("evaluate", "movies").rows}
    assert list(scores)[:3] == [(name, "time") for name in ("recsite", "trending", "most popular")]
    assert len(scores) == 7
    for split in ("random", "time"):
        ours, popular = scores["recsite", split], scores["most popular", split]
        assert float(ours["ndcg@10"]) > float(popular["ndcg@10"]) > 0
        assert float(ours["coverage"]) > float(popular["coverage"])


def test_a_fold_trains_only_when_much_has_changed(api, trainings):
    api("PUT", "users/demo-001/likes/film-001")
    fold()
    assert not trainings
    api("POST", "likes", [{"user": f"new{number}", "movie": "film-001"} for number in range(100)])
    fold()
    assert len(trainings) == 1


def test_no_model_keeps_an_erased_users_traces_for_long(api, run_jobs, trainings, monkeypatch):
    api("PUT", "users/brief/likes/film-001")
    api("DELETE", "users/demo-002")
    monkeypatch.setattr(Recommender, "needs_training", False)
    fold()
    tasks.forget_erased_users()
    assert not run_jobs() and not trainings
    later = timezone.now() + timedelta(hours=7)
    monkeypatch.setattr(timezone, "now", lambda: later)
    for _ in range(3):
        tasks.forget_erased_users()
        run_jobs()
    assert len(trainings) == 1
    assert ["erased" in each.summary for each in published.newest_first("movies")] == [False] * 2


def test_the_admin_shows_the_routes_answers(api, console):
    user, movie = User.objects.get(public_id="demo-001"), Movie.objects.get(public_id="film-001")
    for page, route in [
        (f"user/{user.pk}/change/", ROUTE),
        (f"movie/{movie.pk}/change/", "movies/film-001/similar"),
    ]:
        shown = console.get(f"/admin/movies/{page}").context["recommended"]
        assert [each.movie.public_id for each in shown] == movies(api, route)
    query = {"like": ["film-001", "film-002"], "drop": "film-002", "search": "the"}
    picking = console.get("/admin/movies/movie/pick/", query).context
    assert (picking["picked"], len(picking["found"]) > 10) == ([movie], True)
    assert picking["recommended"][0].reason == f"For fans of {movie}"
    assert (
        "most popular" in domains.named(MOVIES).overview(published.newest("movies").summary).quality
    )
