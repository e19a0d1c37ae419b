import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from blogrec.models import Content, Post, Suggestion
from tests.blogs import mock_blogs as mock
from tests.blogs.mock_blogs import RECORDS, URLS, related
from tests.conftest import Api

ROUTE = "blogs/notes/related"


def test_the_public_route_needs_no_key_and_one_query(notes, django_assert_num_queries):
    with django_assert_num_queries(1):
        response = Api()("GET", ROUTE, url="http://www.notes.example/0?m=1#top", limit=1)
    assert response.json()["results"] == [
        {
            "url": URLS[1],
            "title": RECORDS[1]["title"],
            "score": pytest.approx(0.75, abs=0.25),
            "image": None,
            "date": "2020-01-02T00:00:00+00:00",
        }
    ]
    assert response["Access-Control-Allow-Origin"] == "*"
    assert response["Cache-Control"] == "public, max-age=300"
    assert not response.cookies


def test_the_etag_holds_until_the_list_changes(notes, api, client):
    def ask(etag):
        return client.get(f"/api/v1/{ROUTE}", {"url": URLS[0]}, headers={"If-None-Match": etag})

    etag = ask("")["ETag"]
    assert ask(f"W/{etag}").status_code == 304
    api("DELETE", "blogs/notes/posts", url=URLS[1])
    assert ask(etag).status_code == 200


@pytest.mark.parametrize(
    ("route", "query", "status"),
    [
        (ROUTE, {"url": "https://other.example/0/"}, 404),
        ("blogs/nope/related", {"url": URLS[0]}, 404),
        (ROUTE, {}, 400),
        (ROUTE, {"url": "\0"}, 400),
        (ROUTE, {"url": URLS[0], "limit": 0}, 400),
        (ROUTE, {"url": URLS[0], "limt": 1}, 400),
    ],
)
def test_errors_can_be_read_from_another_origin(notes, route, query, status):
    response = Api()("GET", route, **query)
    assert (response.status_code, response["Access-Control-Allow-Origin"]) == (status, "*")


def test_an_alias_finds_the_same_post(notes, api):
    api("PATCH", "blogs/notes", {"aliases": ["https://WWW.old.example/"]})
    assert related(api, "https://old.example/0") == related(api, URLS[0])


def test_a_withdrawal_holds_before_any_job_has_run(notes, api):
    for _ in range(2):
        assert api("DELETE", "blogs/notes/posts", url=URLS[1]).status_code == 204
    assert URLS[1] not in related(api, URLS[0])
    assert api("GET", ROUTE, url=URLS[1]).status_code == 404


def test_a_list_of_posts_creates_the_blog(api, run_jobs):
    answer = api(
        "POST", "blogs/notes/posts", [*RECORDS[:3], RECORDS[3] | {"status": "draft"}]
    ).json()
    assert (answer["stored"], answer["skipped"]) == (3, 1)
    assert [str(job.pk) for job in run_jobs()] == [answer["job"]]
    assert set(related(api, URLS[0])) == set(URLS[1:3])
    assert [post["url"] for post in api.results("blogs/notes/posts", search="potting")] == [URLS[1]]


@pytest.mark.parametrize("fault", [{"url": "javascript:x"}, {"date": "soon"}, {"body": "x"}])
def test_one_bad_post_refuses_the_whole_list(api, fault):
    assert api("POST", "blogs/notes/posts", [RECORDS[0], RECORDS[1] | fault]).status_code == 400
    assert not Post.objects.exists()


def test_pins_and_exclusions_hold_at_once_and_after_a_rebuild(notes, api, command, run_jobs):
    before = related(api, URLS[0])
    for other, rule in ((URLS[19], "pin"), (before[0], "exclude")):
        api("PUT", "blogs/notes/rules", {"url": URLS[0], "related_url": other, "rule": rule})
    assert related(api, URLS[0]) == [URLS[19], *before[1:]]
    command("rebuild", "blogs")
    assert related(api, URLS[0]) == [URLS[19], *before[1:]]
    for rule in api.results("blogs/notes/rules"):
        api("DELETE", "blogs/notes/rules", url=rule["url"], related_url=rule["related_url"])
    run_jobs()
    assert related(api, URLS[0]) == before


def test_a_hidden_post_stays_hidden_when_it_is_imported_again(notes, api, load, command):
    api("PATCH", "blogs/notes/posts", {"hidden": True}, url=URLS[1])
    api("PATCH", "blogs/notes/posts", {"shows_related": False}, url=URLS[2])
    load([RECORDS[1] | {"title": "Potting on tomatoes"}])
    assert URLS[1] not in related(api, URLS[0])
    assert related(api, URLS[1]) and not related(api, URLS[2])
    rows = command("related_posts", "notes", "--all").rows
    assert not any(row["related_url"] == URLS[1] or row["url"] == URLS[2] for row in rows)


def test_a_blog_with_an_address_is_fetched_and_keeps_its_key_secret(api, web, run_jobs):
    mock.ghost(web)
    created = api("POST", "blogs", {"blog": "notes", "url": web.url, "ghost_key": "secret"})
    assert created.status_code == 201 and b"secret" not in created.content
    assert api("POST", "blogs", {"blog": "notes"}).status_code == 409
    run_jobs()
    assert [(blog["blog"], blog["posts"]) for blog in api.results("blogs")] == [("notes", 20)]
    assert api("POST", "blogs/notes/refresh").status_code == 202
    assert api("PUT", "blogs/notes", {"title": "T"}).json()["url"] == ""


def test_an_upload_is_imported_and_not_kept(api, run_jobs, settings):
    file = SimpleUploadedFile("posts.csv", b"url,title,text\n/a,A,words")
    api.client.post("/api/v1/blogs/notes/imports", {"file": file, "site_url": "b.example"})
    assert run_jobs()[0].report["stored"] == 1
    assert Post.objects.get().url == "https://b.example/a"
    assert not list((settings.DATA_DIR / "uploads").iterdir())


def test_deleting_a_blog_leaves_nothing(notes, api):
    api("PUT", "blogs/notes/rules", {"url": URLS[0], "related_url": URLS[1], "rule": "pin"})
    assert api("DELETE", "blogs/notes").status_code == 204
    assert not any(model.objects.exists() for model in (Post, Content, Suggestion))


def test_a_post_that_is_sent_with_its_id_is_followed_to_a_new_address(api, listed):
    post = {"id": 42, "url": URLS[0], "title": "Bees", "date": "2024-03-01T20:30:00-08:00"}
    api("POST", "blogs/notes/posts", post)
    api("PATCH", "blogs/notes/posts", {"hidden": True}, url=URLS[0])
    api("POST", "blogs/notes/posts", post | {"url": URLS[1]})
    [stored] = api.results("blogs/notes/posts")
    assert (stored["url"], stored["hidden"], stored["date"]) == (URLS[1], True, post["date"])
    api("POST", "blogs/notes/posts", post | {"url": URLS[2], "status": "draft"})
    assert listed() == []
