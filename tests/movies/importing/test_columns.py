import re
import shlex

import pytest
from django.core.management import CommandError

from recommender.movies.constants import Kind
from recommender.movies.models import Movie, Opinion


def stored():
    rows = Opinion.objects.values_list("movie__public_id", "kind")
    return {movie: Kind(kind).word for movie, kind in rows}


def with_column(header, *cells):
    return f"user,movie,{header}\n" + "".join(f"u,{n},{cell}\n" for n, cell in enumerate(cells))


@pytest.fixture
def load(command, write):
    return lambda content, *options: (
        command("import_likes", write(content), "--no-rebuild", *options).err
    )


@pytest.mark.parametrize(
    ("header", "cells", "meaning"),
    [
        ("Film Rating", [1, 5], ["dislike", "like"]),
        ("Bewertung", [1, 5], ["dislike", "like"]),
        ("x", [2, 10, 9], ["dislike", "like", "like"]),
        ("", [1, 5], ["dislike", "like"]),
        ("thumbs", ["down", "up"], ["dislike", "like"]),
        ("is_recommended", ["false", "true"], ["seen", "like"]),
    ],
)
def test_a_column_like_a_verdict_stops_the_import_and_either_answer_settles_it(
    load, header, cells, meaning
):
    content = with_column(header, *cells)
    with pytest.raises(CommandError) as refusal:
        load(content)
    assert not Movie.objects.exists()
    read, ignore = map(shlex.split, re.findall(r"(--\S+ .+?) if it", str(refusal.value)))
    assert f"Opinions: like {len(cells)}," in load(content, *ignore, "--dry-run")
    load(content, *read)
    assert list(stored().values()) == meaning


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("title", ["Love", "Play"]),
        ("year", [1995, 2001]),
        ("device_type", ["tv", "phone"]),
        ("sessionid", [1, 2]),
        ("Average Rating", [3.9, 4.1]),
        ("event_id", [7, 8]),
        ("grade", ["", ""]),
    ],
)
def test_a_column_that_passes_no_verdict_does_not_stop_an_import(load, header, cells):
    load(with_column(header, *cells))
    assert stored() == {"0": "like", "1": "like"}


def test_a_column_of_known_feedback_is_read_whatever_its_header(load):
    load(with_column("what", "Liked", "play", "thumbs_down"))
    assert stored() == {"0": "like", "1": "seen", "2": "dislike"}


def test_a_viewing_keeps_a_like_and_a_rating_outranks_a_viewing(load):
    load("user,movie,timestamp\nu,0,2020-01-01\n")
    load("user,movie,event,rating\nu,0,view,\nu,1,watch,5\nu,2,rate,1\nu,3,view,\n")
    assert stored() == {"0": "like", "1": "like", "2": "dislike", "3": "seen"}


def test_unknown_feedback_is_named_and_can_be_explained(load):
    content = with_column("event", "view", "buy", "click")
    with pytest.raises(CommandError, match="not known: 'buy', 'click'"):
        load(content)
    assert "line 3: The opinion 'buy' is not" in load(
        content, "--column=opinion=event", "--dry-run"
    )
    load(content, "--feedback", "buy=like", "--feedback", "click=skip")
    assert stored() == {"0": "seen", "1": "like"}


def test_many_zeros_mean_not_rated_or_raise_a_question(load):
    assert "0 is taken to mean not rated" in load(with_column("My Rating", 0, 1, 5))
    assert stored() == {"1": "dislike", "2": "like"}
    plain = with_column("rating", *[0, 5] * 20)
    with pytest.raises(CommandError, match="--zero unrated or --zero lowest"):
        load(plain)
    assert "like 20, dislike 20" in load(plain, "--zero", "lowest")


def test_a_refusal_names_the_columns_found_and_how_to_say_which(load):
    content = "when,visitorid,itemid\n2024-03-01 10:00:00 +0000 UTC,11,501\n"
    with pytest.raises(CommandError, match=r"'when', 'visitorid', 'itemid'\. Give --column user="):
        load(content)
    load(content, "--column", "user=visitorid", "--column", "timestamp=when")
    assert Opinion.objects.get().time == 1_709_287_200_000_000


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ("rating=stra", "names no column. The columns are 'user', 'movie', 'stars'"),
        ("ratng=stars", "names no field. The fields are user, movie, rating"),
        ("stars", "as FIELD=HEADER"),
    ],
)
def test_a_mistaken_choice_of_column_is_refused(load, choice, cause):
    with pytest.raises(CommandError, match=cause):
        load(with_column("stars", 1, 5), "--column", choice)
    assert not Movie.objects.exists()


def test_films_by_title_in_letterboxds_import_format(load):
    load(
        "Title,Year,Rating10,WatchedDate\nUp,2009,9,2024-01-02\nDown,2001,1,\nOn,2003,,\n",
        "--user=u",
    )
    assert list(stored().values()) == ["like", "dislike", "seen"]


def test_rows_with_no_rating_are_pointed_out_and_a_row_of_dashes_is_not_data(command, write):
    table = write("user,movie,rating\n,,-\na,1,４．５\na,2,\nb,1,5\n")
    report = command("import_likes", table, "--dry-run").err
    assert "Rows with no rating are taken as likes, and likes.csv has 1." in report
    assert "3 stored, 0 unchanged, 0 skipped, 0 rejected" in report


@pytest.mark.parametrize(
    ("header", "cells", "chosen", "opinions"),
    [
        ("rating", ["5/10", "2 / 10", "4 out of 5"], [], "like 1, dislike 1, seen 1"),
        ("stars", ["★★★★½", "★★☆☆☆", "★★"], [], "like 1, dislike 2, seen 0"),
        ("Mark (1-10)", [5, 4, 1], ["--column=rating=Mark (1-10)"], "like 0, dislike 2, seen 1"),
        ("is_disliked", [1, 1, 0], ["--column=opinion=is_disliked"], "like 1, dislike 2, seen 0"),
    ],
)
def test_a_column_is_read_as_its_header_and_cells_say(
    command, write, header, cells, chosen, opinions
):
    rows = "".join(f"a,{movie},{cell}\n" for movie, cell in enumerate(cells))
    table = write(f"user,movie,{header}\n{rows}")
    assert f"Opinions: {opinions}" in command("import_likes", table, "--dry-run", *chosen).err


def test_a_list_of_what_somebody_plans_to_watch_is_not_taken_for_likes(command, write):
    table = write("user,movie,status\na,1,Completed\na,2,Dropped\na,3,Plan to Watch\n")
    with pytest.raises(CommandError, match="'completed', 'dropped', 'plan to watch'"):
        command("import_likes", table)
