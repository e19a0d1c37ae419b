import json

import pytest
from django.core.management import CommandError


def test_similar_users_prints_csv_or_json_lines(command, published_example):
    assert command("similar_users", "U1", "U2", "--limit", 2).out.splitlines() == [
        "user,rank,similar_user,score",
        "U1,1,U3,2",
        "U1,2,U2,1",
        "U2,1,U3,1",
        "U2,2,U1,1",
    ]
    lines = command("similar_users", "--all", "--metric", "jaccard", "--format", "json").out
    assert [json.loads(line) for line in lines.splitlines()] == [
        {"user": "U1", "rank": 1, "similar_user": "U3", "score": 0.4},
        {"user": "U2", "rank": 1, "similar_user": "U1", "score": 0.25},
        {"user": "U3", "rank": 1, "similar_user": "U1", "score": 0.4},
    ]


def test_an_empty_site_has_no_similar_users(command):
    assert command("similar_users", "--all").out == "user,rank,similar_user,score\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["U1", "U9"], "no user 'U9'"), ([], "--all"), (["U1", "--limit", 101], "1 to 100")],
)
def test_a_mistake_is_named(command, published_example, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        command("similar_users", *arguments)


def test_asking_builds_an_import_that_was_left_unbuilt(
    command, published_example, write, monkeypatch
):
    monkeypatch.setattr("recommender.movies.domain.Movies.most_overlaid", 0)
    path = write("user,movie\ntwin,1\ntwin,3\ntwin,7\n")
    assert "Rebuilt" not in command("import_likes", path, "--no-rebuild").err
    assert command("similar_users", "U1").rows[0]["similar_user"] == "twin"


def test_a_small_import_into_a_large_site_is_live_without_a_build(command, write, monkeypatch):
    monkeypatch.setattr("recommender.movies.domain.QUICKLY_BUILT_LIKES", 0)
    many = "".join(f"u{number % 20},m{number}\n" for number in range(200))
    assert "Rebuilt movies" in command("import_likes", write("user,movie\n" + many)).err
    assert "Rebuilt movies" not in command("import_likes", write("user,movie\nann,m7\n")).err
    assert [row["similar_user"] for row in command("similar_users", "ann").rows] == ["u7"]
    more = "user,movie\nbo,m1\nbo,m2\nbo,m3\n"
    assert "Rebuilt movies" in command("import_likes", write(more)).err
