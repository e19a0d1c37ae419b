"""Describing, finding, filtering and merging movies."""

import pytest

from recommender.movies.operations import catalogue, merges

pytestmark = pytest.mark.usefixtures("published_example")


def movies(api, route, **query):
    return [each["movie"] for each in api.results(route, **query)]


def test_tags_dates_and_availability_are_stored_and_live(api):
    given = {"tags": ["Robert Downey, Jr.", "region:de"], "released": "1999-03-31", "url": "/7"}
    stored = api("PUT", "movies/7", given | {"genres": ["Sci-Fi"], "image": "/7.jpg"}).json()
    assert stored.items() >= (given | {"year": 1999, "available": True}).items()
    assert api("PUT", "movies/7", stored).json() == stored
    [found] = api.results("users/U2/recommendations", tag="robert downey, jr.,region:de")
    assert [found[name] for name in ("year", "genres", "url", "image")] == [
        *(1999, ["Sci-Fi"], "/7", "/7.jpg")
    ]
    assert api.results("genres") == [{"genre": "Sci-Fi", "movies": 1}]
    assert api.results("tags", search="REGION") == [{"tag": "region:de", "movies": 1}]

    changed = api("PATCH", "movies/7", {"available": False, "released": "2000-01-02"}).json()
    assert (changed["year"], changed["tags"]) == (2000, given["tags"])
    for route in "users/U2/recommendations", "movies/1/similar", "charts/popular", "charts/new":
        assert "7" not in movies(api, route)
    assert ("7" in movies(api, "users/U1/likes"), api.results("genres")) == (True, [])
    assert movies(api, "movies", available="false") == ["7"]
    assert "cannot hold" in api("PATCH", "movies/7", {"tags": ["a|b"]}).json()["detail"]


def test_the_list_takes_the_filters_of_ranked_answers(api):
    api("PUT", "movies/1", {"genres": ["War", "Drama"], "tags": ["a", "b"], "year": 1990})
    api("PUT", "movies/3", {"genres": ["War"], "tags": ["a"], "year": 2000})
    api("PUT", "movies/4", {"genres": ["Crime"]})
    api("PUT", "movies/x,y", {"genres": ["Cops, Robbers"]})
    for query, wanted in [
        ({"genre": ["war", "Crime"]}, {"1", "3", "4"}),
        ({"genre": "War,Crime", "exclude_genre": "drama", "exclude": ["4", "5"]}, {"3"}),
        ({"genre": "Cops, Robbers"}, {"x,y"}),
        ({"genre": ["Cops, Robbers", "Crime"], "exclude": "x,y"}, {"4"}),
        ({"tag": ["A", "b"]}, {"1"}),
        ({"exclude_tag": "b", "year_from": 1980}, {"3"}),
    ]:
        for route in "movies", "charts/popular":
            assert set(movies(api, route, **query)) == wanted, (route, query)


def test_a_search_puts_the_film_that_was_meant_first_and_is_paged(api):
    meant = {
        "leon": "Léon: The Professional (a.k.a. The Professional) (Léon) (1994)",
        "les miserables": "Misérables, Les (1998)",
        "wall-e": "WALL·E (2008)",
        "AMÉLIE": "Amelie (Fabuleux destin d'Amélie Poulain, Le) (2001)",
        "Her": "Her (2013)",
    }
    others = ["Napoleon", "Wall Street Exposed", "Hercules", "Talk to Her", "Mother"]
    catalogue.describe({title: {"title": title} for title in [*others, *meant.values()]})
    assert {text: movies(api, "movies", search=text)[0] for text in meant} == meant
    first = api("GET", "movies", search="her", limit=2).json()
    found = first["results"] + api.client.get(first["next"]).json()["results"]
    assert [each["title"] for each in found] == ["Her (2013)", "Talk to Her", "Hercules", "Mother"]


@pytest.mark.parametrize("stage", ["asked", "done", "rebuilt"])
def test_a_merged_id_works_wherever_an_id_does(api, command, run_jobs, stage):
    api("PUT", "users/U2/likes/old")
    merges.merge("old", "1")
    if stage != "asked":
        run_jobs()
    if stage == "rebuilt":
        command("rebuild", "movies")

    def ask(**body):
        return api("POST", "recommendations", body).json()

    assert ask(likes=["old"]) == ask(likes=["1"])
    assert ask(likes=[], dislikes=["old"]) == ask(likes=[], dislikes=["1"])
    assert api.results("movies/old/similar") == api.results("movies/1/similar")
    for route in "charts/popular", "movies":
        assert sorted(movies(api, route, exclude="old")) == ["3", "4", "5", "7", "9"]
    assert api("PATCH", "movies/old", {"available": False}).json()["available"] is False
    assert api("POST", "movies", {"movie": "old"}).status_code == 409
    exported = {row["movie"]: row["merged_ids"] for row in command("export", "movies").rows}
    assert (exported["1"], "old" in exported) == ("old", False)


def test_a_like_that_is_deleted_while_its_movie_is_being_merged_stays_deleted(api, run_jobs):
    api("PUT", "users/U2/likes/dup")
    merges.merge("dup", "1")
    api("DELETE", "users/U2/likes/dup")
    run_jobs()
    assert movies(api, "users/U2/likes") == ["3", "5"]
