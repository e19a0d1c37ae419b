"""The front page and the charts, through the API, the commands and the console alike."""

import pytest

from recommender.movies.importing import demo


@pytest.fixture(autouse=True)
def films(command, monkeypatch):
    monkeypatch.setattr(demo, "USER_COUNT", 40)
    demo.create()
    command("rebuild", "movies")


def ids(results):
    return [each["movie"] for each in results]


def test_every_interface_gives_the_same_full_front_page(api, command, console):
    rows = api("GET", "users/demo-001/home", tag="region:de").json()["rows"]
    page = [(row["title"], movie) for row in rows for movie in ids(row["results"])]
    assert len({movie for _, movie in page}) == 10 * len(rows) == 60
    printed = command("front_page", "demo-001", "--tag", "region:de").rows
    assert [(row["heading"], row["movie"]) for row in printed] == page
    query = {"user": "demo-001", "tags": "region:de"}
    shown = console.get("/admin/movies/movie/front-page/", query).context["rows"]
    assert [(title, each.movie.public_id) for _, title, row in shown for each in row] == page

    visitors = api("GET", "home", limit=7).json()
    assert [len(row["results"]) for row in visitors["rows"]] == [7] * 4
    assert api("GET", "users/unheard-of/home", limit=7).json() == visitors


def test_every_interface_gives_the_same_pages_of_a_chart(api, command, console):
    for chart in "trending", "popular", "new":
        whole = ids(api.results(f"charts/{chart}", user="demo-002", limit=80))
        assert not {*whole} & {*ids(api.results("users/demo-002/seen"))}
        printed = command("movie_chart", chart, "--user", "demo-002", "--offset", 40).rows
        assert (ids(printed), printed[0]["rank"]) == (whole[40:50], "41")
        query = {"chart": chart, "user": "demo-002", "offset": 40}
        shown = console.get("/admin/movies/movie/charts/", query).context["results"]
        assert [each.movie.public_id for each in shown] == whole[40:]
    assert "1,000 movies deep" in api("GET", "charts/new", offset=991).json()["detail"]


def test_a_burst_of_likes_is_in_the_trending_chart_at_once(api):
    fans = [{"user": f"fan{number}", "movie": "premiere"} for number in range(30)]
    api("POST", "likes", [fan | {"timestamp": "2020-01-01", "movie": "classic"} for fan in fans])
    api("POST", "likes", fans[:20])
    assert ids(api.results("charts/trending", limit=1)) == ["premiere"]
    assert ids(api.results("charts/popular", limit=1)) == ["classic"]


def test_a_command_prints_what_an_email_needs(api, command, client, settings):
    [row] = command("similar_movies", "film-001", "--details", "--limit", 1).rows
    [result] = api.results("movies/film-001/similar", limit=1)
    assert (row["movie"], row["image"]) == (result["movie"], result["image"])
    assert row["reason"].endswith(api("GET", "movies/film-001").json()["title"])
    assert client.get(row["image"]).status_code == 404
    settings.DEMO = True
    assert client.get(row["image"])["Content-Type"] == "image/svg+xml"
