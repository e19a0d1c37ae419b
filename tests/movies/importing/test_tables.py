import gzip
import io
import zipfile

import pytest
from django.core.management import CommandError

from recommender.movies.constants import MOVIES, Kind
from recommender.movies.importing import loader, spool
from recommender.movies.models import Movie, Opinion, User
from recommender.movies.operations import bulk
from recsite.core import domains
from recsite.core.management.output import write_table


def stored():
    rows = Opinion.objects.values_list("user__public_id", "movie__public_id", "kind")
    return {f"{user} {movie}": Kind(kind).word for user, movie, kind in rows}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def flags(*set_at):
    return "|".join("1" if place in set_at else "0" for place in range(19))


DATA_SETS = {
    "100K": {
        "ml/u.data": "1\t10\t4\t881250949\n1\t20\t2\t881250950\n2\t10\t3\t881250951\n",
        "ml/u.item": f"10|Café Noir (1995)|01-Jan-1995||http://x.example|{flags(5, 8)}\n".encode(
            "cp1252"
        ),
        "ml/u1.base": "1\t10\t4\t881250949\n",
    },
    "1M": {
        "ml/ratings.dat": "1::10::4::978300760\n1::20::2::978300761\n2::10::3::978300762\n",
        "ml/movies.dat": "10::Café Noir (1995)::Comedy|Drama\n".encode("cp1252"),
        "ml/users.dat": "1::F::1::10::48067\n",
    },
    "latest": {
        "ml/ratings.csv": "userId,movieId,rating,timestamp\n1,10,4.0,7\n1,20,2.0,8\n2,10,3.5,9\n",
        "ml/movies.csv": "movieId,title,genres\n10,Café Noir (1995),Comedy|Drama\n",
        "ml/tags.csv": "userId,movieId,tag,timestamp\n2,10,funny,1445714994\n",
        "__MACOSX/ml/._ratings.csv": "\0\5",
    },
}


@pytest.mark.parametrize("as_zip", [False, True], ids=["folder", "zip"])
@pytest.mark.parametrize("edition", DATA_SETS)
def test_movielens_as_published(command, write, tmp_path, edition, as_zip):
    files = DATA_SETS[edition]
    for name, content in files.items():
        write(content, f"set/{name}")
    report = command("import_likes", write(zipped(files), "ml.zip") if as_zip else tmp_path / "set")
    assert stored() == {"1 10": "like", "1 20": "dislike", "2 10": "seen"}
    assert "Scale: up to 5, from the format" in report.err
    movie = Movie.objects.get(public_id="10")
    assert (movie.title, movie.year, movie.genres) == ("Café Noir (1995)", 1995, "Comedy|Drama")


def test_movietweetings_is_out_of_ten_and_keeps_its_zeros(command, write):
    command(
        "import_likes", write("1::0004936::5::1365029107\n1::1074638::4::1365029108\n", "r.dat")
    )
    command("import_movies", write('0004936::The "Bank": A Tale (1915)::Comedy\n', "m.dat"))
    assert stored() == {"1 0004936": "seen", "1 1074638": "dislike"}
    movie = Movie.objects.get(public_id="0004936")
    assert (movie.title, movie.imdb_id) == ('The "Bank": A Tale (1915)', "tt0004936")


def test_real_movielens(command, datasets):
    report = command("import_likes", datasets / "movies/ml-latest-small").err
    assert "100,836 stored" in report
    assert "like 48,580" in report
    assert Movie.objects.get(public_id="2571").imdb_id == "tt0133093"
    matches = [row["similar_user"] for row in command("similar_users", "--all").rows]
    assert (len(matches), matches.count("414")) == (609, 411)


def test_a_bad_row_is_reported_by_line_and_the_rest_are_kept(command, write):
    bad = ",2,5,\nb/c,3,5,\nd,4,great,\ne,5,6,\nf,6,1,soon\ng,7,4,,x\n"
    text = f"user,movie,rating,date\na,1,5,\n{bad}h,8,1,\n"
    report = command(
        "import_likes", write(gzip.compress(text.encode()), "l.csv.gz"), "--scale", 5
    ).err
    assert stored() == {"a 1": "like", "h 8": "dislike"}
    assert [line.split(":")[0] for line in report.splitlines()[:6]] == [
        f"l.csv line {number}" for number in range(3, 9)
    ]
    assert "2 stored, 0 unchanged, 0 skipped, 6 rejected" in report
    assert (User.objects.count(), Movie.objects.count()) == (2, 2)


@pytest.mark.parametrize(
    ("ratings", "options", "expected"),
    [
        ([5, 4, 3, 2], [], "like like seen dislike"),
        ([10, 8, 7, 4], [], "like like seen dislike"),
        ([95, 80, 41, 40], [], "like like seen dislike"),
        ([4, 3], ["--scale", 10], "dislike dislike"),
        ([0.8, 0.79, 0.4], ["--scale", 1], "like seen dislike"),
        ([5, 3.5, 3, 1], ["--min-rating", 3.5], "like like seen dislike"),
        ([4, 3, 1], ["--min-rating", 3], "like like seen"),
    ],
)
def test_ratings_become_opinions(command, write, ratings, options, expected):
    rows = "".join(f"a,{movie},{rating}\n" for movie, rating in enumerate(ratings))
    command("import_likes", write("user,movie,rating\n" + rows), *options)
    assert " ".join(word for _, word in sorted(stored().items())) == expected


@pytest.mark.parametrize("ratings", [[1, 2, 4], [1, 1], [3, 7], [15, 20], [5, 4, 3, 2, 1, 5, 4, 9]])
def test_a_scale_in_doubt_stops_the_import(command, write, ratings):
    rows = "".join(f"a,{movie},{rating}\n" for movie, rating in enumerate(ratings))
    with pytest.raises(CommandError, match="--scale"):
        command("import_likes", write("user,movie,rating\n" + rows))
    assert stored() == {}


def test_a_rare_stray_rating_is_rejected_and_does_not_change_the_scale(command, write):
    rows = "".join(f"a,{movie},{movie % 5 + 1}\n" for movie in range(200))
    report = command("import_likes", write(f"user,movie,rating\n{rows}a,typo,9\n")).err
    assert "line 202: The rating 9 is outside the scale of 0 to 5." in report


@pytest.mark.parametrize("rows_per_run", [2, 100])
def test_the_newest_row_wins_and_the_later_on_a_tie(command, write, monkeypatch, rows_per_run):
    monkeypatch.setattr(spool, "ROWS_PER_RUN", rows_per_run)
    text = "user,movie,rating,time\nb,1,5,20\na,1,5,10\nb,1,1,10\na,1,1,10\na,2,1,5\na,2,3,6\n"
    command("import_likes", write(text))
    assert stored() == {"a 1": "dislike", "a 2": "seen", "b 1": "like"}


@pytest.mark.parametrize("time", ["", "2020-01-01", "2999-01-01"])
def test_repeating_an_import_brings_nothing_back(command, api, write, time):
    path = write(f"user,movie,timestamp\na,1,{time}\na,2,{time}\n")
    command("import_likes", path)
    api("DELETE", "users/a/likes/1")
    assert "0 stored, 2 unchanged" in command("import_likes", path).err
    assert stored() == {"a 1": "none", "a 2": "like"}


def test_an_interrupted_import_is_finished_by_running_it_again(command, write, monkeypatch):
    monkeypatch.setattr(loader, "ROWS_PER_TRANSACTION", 2)
    monkeypatch.setattr(domains.named("movies"), "most_overlaid", 1)
    path = write("user,movie\na,1\na,2\nb,1\nb,3\nc,1\nc,2\n")
    calls, store = iter(range(9)), bulk.store

    def store_until_interrupted(*arguments):
        if next(calls) == 2:
            raise KeyboardInterrupt
        return store(*arguments)

    monkeypatch.setattr(bulk, "store", store_until_interrupted)
    with pytest.raises(CommandError, match="Interrupted"):
        command("import_likes", path)
    assert "2 stored, 4 unchanged" in command("import_likes", path).err
    assert command("similar_users", "a").out == "user,rank,similar_user,score\na,1,c,2\n"


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", [], "is empty"),
        ("user,movie\n", [], "has no rows"),
        ("user,movie\na/b,1\n", [], "No row of likes.csv was understood. Line 2"),
        ("who,movie\na,1\n", [], "has no user column"),
        ("user,movie\na,1\n", ["--user", "b"], "does not take --user"),
        ("user,movie\na,1\n", ["--min-rating", 3], "has no ratings"),
        ("user,movie,rating\na,1,3\n", ["--scale", 0], "above 0"),
    ],
)
def test_a_mistake_is_named(command, write, text, options, cause):
    with pytest.raises(CommandError, match=cause):
        command("import_likes", write(text), *options)


def test_one_users_list(command, write):
    command("import_likes", write("Movie\n007\n7\n"), "--user", "ann")
    assert stored() == {"ann 007": "like", "ann 7": "like"}


def test_movie_details_add_up_and_an_empty_cell_erases_nothing(command, write):
    command("import_movies", write('id,Title,Genre\n1,None,"Drama, War"\n2,B (2001),\n'))
    report = command(
        "import_movies", write("movie,title,year,imdbId\n1,,1999,42\n2,,,\n3,C,soon,\n")
    ).err
    assert "1 stored, 1 unchanged, 0 skipped, 1 rejected" in report
    assert list(Movie.objects.order_by("pk").values_list("title", "year", "genres", "imdb_id")) == [
        ("None", 1999, "Drama|War", "tt0000042"),
        ("B (2001)", 2001, "", ""),
    ]


def test_exports_are_read_back_whole(command, api, write):
    def exported():
        tables = {name: io.StringIO() for name in ("movies", "likes")}
        for name, text in tables.items():
            write_table(domains.named(MOVIES).exports()[name](), text)
        return {name: text.getvalue() for name, text in tables.items()}

    api("PUT", "movies/-1", {"title": '=SUM("a",\n1)', "year": 1950, "genres": ["A", "B"]})
    for route in ("likes/-1", "dislikes/2", "seen/3", "likes/4"):
        api("PUT", f"users/'@ann/{route}")
    api("DELETE", "users/'@ann/likes/4")
    before = exported()
    for model in (Opinion, User, Movie):
        model.objects.all().delete()
    for name, text in before.items():
        command(f"import_{name}", write(text))
    assert exported() == before
