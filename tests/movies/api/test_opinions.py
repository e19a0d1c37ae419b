from urllib.parse import quote

import pytest
from django.utils import timezone

from recommender.movies import limits
from recommender.movies.models import Opinion, User

pytestmark = pytest.mark.usefixtures("published_example")


def movies_of(api, user, opinion="likes"):
    return sorted(row["movie"] for row in api.results(f"users/{user}/{opinion}"))


def test_the_published_example(api):
    assert api.results("users/U1/similar") == [{"user": "U3", "score": 2}]
    assert api.results("users/U1/similar", limit=5, metric="jaccard") == [
        {"user": "U3", "score": 2 / 5},
        {"user": "U2", "score": 1 / 4},
    ]


def test_an_answer_takes_one_query(api, django_assert_num_queries):
    api.results("users/U1/similar")
    with django_assert_num_queries(1):
        api.results("users/U2/similar")


def test_a_write_is_in_the_very_next_answer(api):
    for movie in (1, 7):
        assert api("PUT", f"users/U2/likes/{movie}").status_code == 204
    assert api.results("users/U1/similar") == [{"user": "U2", "score": 3}]
    api("PUT", "users/U2/dislikes/7")
    api("DELETE", "users/U2/likes/1")
    assert api.results("users/U1/similar") == [{"user": "U3", "score": 2}]


def test_an_answer_after_new_opinions_reads_only_the_log(api, django_assert_num_queries):
    api.results("users/U1/similar")
    for route in ("U2/likes/1", "U2/likes/7", "U3/dislikes/1"):
        api("PUT", f"users/{route}")
    with django_assert_num_queries(2):
        assert api.results("users/U1/similar", limit=2) == [
            {"user": "U2", "score": 3},
            {"user": "U3", "score": 1},
        ]


@pytest.mark.parametrize("user", ["it's; --", '"\\n"', "a\nb", "%s %(user)s", "张😀"])
def test_any_id_passes_through_a_write_and_the_log_as_text(api, user):
    api.results("users/U1/similar")
    for each in ("U1", user):
        assert api("PUT", f"users/{quote(each)}/likes/{quote(user)}").status_code == 204
    assert api.results(f"users/{quote(user)}/similar") == [{"user": "U1", "score": 1}]
    assert movies_of(api, quote(user)) == [user]


def test_an_unknown_user_is_404_and_a_lonely_one_has_no_match(api):
    assert api("GET", "users/nobody/similar").status_code == 404
    api("PUT", "users/lonely/likes/obscure")
    api("PUT", "users/critic/dislikes/1")
    assert api("PUT", "users/blank").status_code == 201
    for user in ("lonely", "critic", "blank"):
        assert api.results(f"users/{user}/similar") == []


@pytest.mark.parametrize("user", ["007", "ann@example.com", "张三", "a b+c%?#&", "'=1", "😀", " "])
def test_ids_are_opaque(api, user):
    path = quote(user, safe="")
    api("PUT", f"users/{path}/likes/7")
    api("PUT", f"users/{path}/likes/{path}")
    assert api.results(f"users/{path}/similar") == [{"user": "U1", "score": 1}]
    assert movies_of(api, path) == sorted(["7", user])
    assert api("GET", "users/7").status_code == 404


@pytest.mark.parametrize("user", ["x" * 256, "..", "a%00b"])
def test_an_impossible_id_is_refused(api, user):
    assert api("PUT", f"users/{user}/likes/1").status_code == 400


def test_a_user_has_one_opinion_of_a_movie_and_delete_clears_only_the_named_one(api):
    api("PUT", "users/U1/dislikes/1")
    api("DELETE", "users/U1/likes/1")
    assert (movies_of(api, "U1"), movies_of(api, "U1", "dislikes")) == (["3", "7"], ["1"])
    api("DELETE", "users/U1/dislikes/1")
    assert movies_of(api, "U1", "dislikes") == []


def test_a_deleted_user_is_never_returned_again(api, command):
    assert api("DELETE", "users/U3").status_code == 204
    for _ in range(2):
        assert api.results("users/U1/similar", limit=9) == [{"user": "U2", "score": 1}]
        assert api("GET", "users/U3/similar").status_code == 404
        command("rebuild", "movies")
    assert Opinion.objects.count() == 5
    assert api("DELETE", "users/U3").status_code == 404


def test_a_deleted_movie_leaves_the_answers_at_once(api, run_jobs):
    assert api("DELETE", "movies/3").status_code == 204
    assert api.results("users/U1/similar", limit=9) == [{"user": "U3", "score": 1}]
    api("PUT", "users/U2/likes/3")
    assert api.results("users/U2/similar") == []
    assert [job.report for job in run_jobs()] == [{"opinions deleted": 3}]
    assert movies_of(api, "U2") == ["3", "5"]


def test_a_much_liked_movie_is_deleted_by_a_job(api, run_jobs, monkeypatch):
    monkeypatch.setattr(limits, "MOST_OVERLAID", 2)
    response = api("DELETE", "movies/3")
    assert response.status_code == 202
    assert "3" not in [each["movie"] for each in api.results("charts/popular")]
    assert api.results("users/U1/similar", limit=9) == [{"user": "U3", "score": 1}]
    run_jobs()
    assert api.client.get(response["Location"]).json()["state"] == "done"
    assert api.results("users/U1/similar", limit=9) == [{"user": "U3", "score": 1}]


def test_lists_are_paged_and_searched(api):
    first = api("GET", "users/U3/likes", limit=3).json()
    second = api.client.get(first["next"]).json()
    assert [row["movie"] for row in first["results"] + second["results"]] == ["1", "3", "4", "9"]
    assert second["next"] is None
    api("POST", "users", {"user": "U10"})
    assert api.results("users", search="U1") == [{"user": "U1"}, {"user": "U10"}]
    assert api.results("users", search="%") == []


def test_movies_are_written_read_and_found(api):
    heat = {"movie": "h", "title": "Heat (1995)", "genres": ["Crime"], "imdb_id": "113277"}
    assert api("POST", "movies", heat).status_code == 201
    assert api("POST", "movies", heat).status_code == 409
    api("PATCH", "movies/h", {"url": "https://films.example/h"})
    assert api.results("movies", search="1995 heat") == [
        heat
        | {"year": 1995, "imdb_id": "tt0113277", "url": "https://films.example/h", "image": ""}
        | {"tags": [], "released": None, "available": True}
    ]
    assert api("PUT", "movies/h", {"title": "Heat"}).json()["genres"] == []
    refused = api("PATCH", "movies/h", {"url": "javascript:alert(1)"})
    assert refused.json()["detail"] == "url: This is not a web address."


def test_a_list_of_likes_follows_the_scale_and_the_newest_wins(api):
    rows = [
        {"user": "new", "movie": 1, "rating": 8, "timestamp": "2024-02-01T00:00:00Z"},
        {"user": "new", "movie": 1, "rating": 1, "timestamp": 1_000_000_000},
        {"user": "new", "movie": "3", "rating": 4},
        {"user": "new", "movie": "5", "rating": 9},
        {"user": "new", "movie": "5", "rating": 7.9},
        {"user": "new", "movie": "7"},
    ]
    for _ in range(2):
        assert api("POST", "likes", rows, scale=10).status_code == 200
        opinions = [movies_of(api, "new", kind) for kind in ("likes", "dislikes", "seen")]
        assert opinions == [["1", "7"], ["3"], ["5"]]
    assert api.results("users/new/similar") == [{"user": "U1", "score": 2}]


def test_a_future_time_counts_as_now(api):
    api("POST", "likes", [{"user": "U2", "movie": "1", "timestamp": "2999-01-01"}])
    api("POST", "likes", [{"user": "U2", "movie": "1", "rating": 1}], scale=5)
    assert movies_of(api, "U2", "dislikes") == ["1"]


@pytest.mark.parametrize(
    ("row", "query", "cause"),
    [
        ({"user": "a/b", "movie": "1"}, {}, "[1].user"),
        ({"user": "b"}, {}, "[1].movie"),
        ({"user": 1.5, "movie": "1"}, {}, "[1].user"),
        ({"user": "b", "movie": "1", "stars": 5}, {}, "[1].stars"),
        ({"user": "b", "movie": "1", "timestamp": "1/2/2024"}, {}, "[1].timestamp"),
        ({"user": "b", "movie": "1", "rating": 6}, {"scale": 5}, "[1].rating"),
        ({"user": "b", "movie": "1", "rating": 4}, {}, "?scale="),
    ],
)
def test_a_list_with_a_bad_row_stores_nothing(api, row, query, cause):
    response = api("POST", "likes", [{"user": "a", "movie": "1"}, row], **query)
    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert User.objects.count() == 3


def test_a_list_holds_up_to_ten_thousand_likes_and_all_are_live(api):
    rows = [{"user": f"u{number}", "movie": "7"} for number in range(10_001)]
    assert api("POST", "likes", rows).status_code == 400
    assert api("POST", "likes", rows[1:]).json() == {"stored": 10_000, "unchanged": 0}
    assert [row["user"] for row in api.results("users/u10000/similar", limit=2)] == ["U1", "u1"]


def opinions_of(api, user):
    lists = {name: api.results(f"users/{user}/{name}") for name in ("likes", "dislikes", "seen")}
    return {each["movie"]: name for name, found in lists.items() for each in found}


def test_a_viewing_keeps_a_like_and_its_time_but_an_explicit_seen_replaces_it(api):
    liked = api.results("users/U1/likes")
    api("PUT", "users/U1/seen/1")
    api("POST", "likes", [{"user": "U1", "movie": "3", "opinion": "Watched"}])
    assert api.results("users/U1/likes") == liked
    said = {"1": "seen", "3": "dislike", "7": "none", "9": "view"}
    api("POST", "likes", [{"user": "U1", "movie": key, "opinion": said[key]} for key in said])
    assert opinions_of(api, "U1") == {"1": "seen", "3": "dislikes", "9": "seen"}
    refusal = api("POST", "likes", [{"user": "U1", "movie": "1", "opinion": "click"}]).json()
    assert "'click' is not one of like, dislike" in refusal["detail"]


@pytest.mark.parametrize("ahead", [60, 100, 86_400])
def test_a_fast_clock_changes_neither_retries_nor_order(api, ahead):
    soon = timezone.now().timestamp() + ahead
    like = {"user": "ann", "movie": "1", "timestamp": soon}
    api("POST", "likes", [like])
    api("DELETE", "users/ann/likes/1")
    api("POST", "likes", [like])
    dislike = like | {"movie": "3", "opinion": "dislike", "timestamp": soon + 100}
    api("POST", "likes", [dislike, like | {"movie": "3"}])
    assert opinions_of(api, "ann") == {"3": "dislikes"}
