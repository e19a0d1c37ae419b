"""One person's Letterboxd or IMDb export, and merging the films that matched nothing."""

import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from recommender.movies import limits
from recommender.movies.constants import Kind
from recommender.movies.models import Movie, Opinion
from recommender.movies.operations.titles import catalogue_keys, title_key
from recsite.core import domains

CATALOGUE = """movie,title,imdb_id
1,"Third Man, The (1949)",41959
2,Nosferatu (1922),13442
3,Nosferatu (2024),5040012
4,Emma (1996),116191
5,Emma (1996),118308
6,"Wages of Fear, The (Salaire de la peur, Le) (1953)",46268
7,Alien (1979),
"""
FILMS = "Date,Name,Year,Letterboxd URI\n"
RATINGS = "Date,Name,Year,Letterboxd URI,Rating\n"
IMDB = "Const,Your Rating,Date Rated,Title,URL,Title Type,Year,Genres\n"
EXPORT = {
    "watched.csv": FILMS + "2024-05-01,Alien,1979,https://boxd.it/a\n"
    "2024-05-01,The Third Man,1949,https://boxd.it/t\n2024-05-01,Nosferatu,1922,https://boxd.it/n\n",
    "ratings.csv": RATINGS + "2024-04-01,Nosferatu,1922,https://boxd.it/n,1.5\n"
    "2024-04-01,The Third Man,1949,https://boxd.it/t,1\n",
    "likes/films.csv": FILMS + "2024-03-01,The Third Man,1949,https://boxd.it/t\n",
    "watchlist.csv": FILMS + "2024-05-01,Nosferatu,2024,https://boxd.it/m\n",
}
OPINIONS = {"1": "like", "2": "dislike", "7": "seen"}


@pytest.fixture
def bring(command, write):
    command("import_movies", write(CATALOGUE, "catalogue.csv"))
    return lambda text, name="ratings.csv", user="ann": (
        command("import_likes", write(text, name), "--user", user, "--no-rebuild").err
    )


def opinions(user="ann"):
    rows = Opinion.objects.filter(user__public_id=user).values_list("movie__public_id", "kind")
    return {movie: Kind(kind).word for movie, kind in rows}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    ("exported", "listed"),
    [
        ("The Wages of Fear", "Wages of Fear, The (Salaire de la peur, Le) (1953)"),
        ("Le Salaire de la peur", "Wages of Fear, The (Salaire de la peur, Le) (1953)"),
        ("L’Avventura", "Avventura, L' (Adventure, The) (1960)"),
        ("12 Monkeys", "Twelve Monkeys (a.k.a. 12 Monkeys) (1995)"),
        ("Léon", "Leon (1994)"),
        ("Harold and Maude", "Harold & Maude (1971)"),
        ("(500) Days of Summer", "(500) Days of Summer (2009)"),
        ("1917", "1917 (2019)"),
        ("七人の侍", "七人の侍"),
        ("$", "$ (1971)"),
    ],
)
def test_spellings_of_one_title_are_equal(exported, listed):
    assert title_key(exported) in catalogue_keys(listed)
    assert title_key(f"{exported} 2") not in catalogue_keys(listed)


def test_a_whole_letterboxd_export(bring):
    withdrawn = RATINGS + "2025-01-01,Alien,1979,https://boxd.it/a,5\n"
    files = EXPORT | {"deleted/ratings.csv": withdrawn, "profile.csv": "Username\nann\n"}
    assert "3 stored" in bring(zipped(files), "letterboxd-ann.zip")
    assert opinions() == OPINIONS
    assert "0 stored, 3 unchanged" in bring(zipped(files), "letterboxd-ann.zip")


@pytest.mark.parametrize("order", [list(EXPORT), list(EXPORT)[::-1]])
def test_its_files_give_the_same_one_by_one_in_any_order(bring, order):
    for name in order:
        bring(EXPORT[name], name)
    assert opinions() == OPINIONS


def test_the_diary_alone_gives_each_films_last_rating(bring):
    bring(
        "Date,Name,Year,Letterboxd URI,Rating,Rewatch,Tags,Watched Date\n"
        "2024-02-01,Alien,1979,https://boxd.it/2,5,Yes,,\n2020-01-01,Alien,1979,https://boxd.it/1,1,,,\n",
        "diary.csv",
    )
    assert opinions() == {"7": "like"}


def test_a_repeat_brings_back_nothing_that_was_cleared(bring, api):
    bring(zipped(EXPORT), "export.zip")
    api("DELETE", "users/ann/likes/1")
    bring(zipped(EXPORT), "export.zip")
    assert opinions()["1"] == "none"


def test_an_ambiguous_or_unknown_film_gets_one_id_for_everybody(bring):
    ratings = RATINGS + "2024-01-01,Emma,1996,https://boxd.it/e,4\n2024-01-01,Alien,1990,x,4\n"
    assert "could be 4, 5" in bring(ratings)
    bring(ratings, user="bob")
    own = {"letterboxd-emma-1996": "like", "letterboxd-alien-1990": "like"}
    assert opinions() == opinions("bob") == own
    assert Movie.objects.count() == 9


def test_a_film_that_the_catalogue_gains_later_is_matched_for_new_users_only(bring, api):
    ratings = RATINGS + "2024-01-01,Ran,1985,https://boxd.it/r,4\n"
    bring(ratings)
    bring(IMDB + "tt0089881,9,2024-01-01,Ran,,Movie,1985,\n", user="bob")
    api("PUT", "movies/8", {"title": "Ran (1985)"})
    for user in ("ann", "bob", "cat"):
        bring(ratings, user=user)
    assert opinions() == opinions("bob") == {"letterboxd-ran-1985": "like"}
    assert opinions("cat") == {"8": "like"}


def test_two_films_of_one_title_and_year_stay_apart(bring):
    bring(RATINGS + ",Alien,1979,https://boxd.it/a,5\n,Alien,1979,https://boxd.it/b,1\n")
    assert opinions() == {"letterboxd-alien-1979-a": "like", "letterboxd-alien-1979-b": "dislike"}


def test_an_imdb_export(bring):
    report = bring(
        IMDB + "tt0118308,9,2024-01-01,Emma,,TV Movie,1996,Drama\n"
        "tt0078748,4,2024-01-01,Alien,,movie,1979,Horror\n"
        'tt9999999,6,2024-01-01,Nosferatu,,Film,2024,"Horror, Fantasy"\n'
        "tt0000001,9,2024-01-01,A Series,,Serie TV,2001,\n"
        "tt0041959,,,The Third Man,,Movie,1949,\n"
        "tt0013442,11,2024-01-01,Nosferatu,,Movie,1922,\n"
    )
    assert opinions() == {"5": "like", "7": "dislike", "imdb-tt9999999": "seen"}
    assert "3 stored, 0 unchanged, 2 skipped, 1 rejected" in report
    assert "line 7: The rating 11" in report
    assert Movie.objects.get(imdb_id="tt9999999").genres == "Horror|Fantasy"


def test_what_cannot_be_known_is_asked(bring, command, write, monkeypatch):
    with pytest.raises(CommandError, match="--user"):
        command("import_likes", write(EXPORT["ratings.csv"]))
    with pytest.raises(CommandError, match=r"watched\.csv, watchlist\.csv or likes"):
        bring(EXPORT["watched.csv"], "mine.csv")
    monkeypatch.setattr(limits, "FILMS_PER_EXPORT", 1)
    with pytest.raises(CommandError, match="too many"):
        bring(EXPORT["ratings.csv"])
    assert opinions() == {}


def test_the_route_answers_with_a_job_after_which_the_likes_are_live(bring, api, run_jobs):
    upload = SimpleUploadedFile("export.zip", zipped(EXPORT))
    answer = api.client.post("/api/v1/users/ann/imports", {"file": upload})
    assert answer.status_code == 202
    assert len(run_jobs()) == 1
    assert api("GET", f"jobs/{answer.json()['id']}").json()["report"]["stored"] == 3
    found = {row["movie"] for row in api.results("users/ann/recommendations")}
    assert found == {"3", "4", "5", "6"}


@pytest.mark.parametrize("most_overlaid", [0, 2000])
def test_a_merge_moves_opinions_and_lasts(
    bring, api, console, run_jobs, monkeypatch, most_overlaid
):
    monkeypatch.setattr(domains.named("movies"), "most_overlaid", most_overlaid)
    ratings = RATINGS + "2024-01-01,Alien Returns,1980,https://boxd.it/a,4\n"
    for user in ("ann", "bob", "cat"):
        bring(ratings, user=user)
    api("PUT", "users/bob/dislikes/7")
    [stray] = console.get("/admin/movies/movie/?origin=unmatched").context["cl"].result_list
    page = f"/admin/movies/movie/{stray.pk}/merge/"
    assert [
        movie.public_id for movie in console.get(page, {"search": "alien"}).context["found"]
    ] == ["7"]
    assert console.post(page, {"into": stray.public_id}).status_code == 400
    console.post(page, {"into": "7"})
    assert [job.report for job in run_jobs()] == [{"opinions moved": 3}]

    assert (opinions(), opinions("bob")) == ({"7": "like"}, {"7": "dislike"})
    assert Movie.objects.get(public_id="7").url == "https://boxd.it/a"
    assert api.results("users/ann/similar", limit=5) == [{"user": "cat", "score": 1}]
    assert api("GET", f"movies/{stray.public_id}").json()["movie"] == "7"
    bring(ratings, user="dan")
    api("PUT", f"users/eve/likes/{stray.public_id}")
    assert opinions("dan") == opinions("eve") == {"7": "like"}
    assert Movie.objects.count() == 7


def test_the_sample_exports_over_movielens(command, datasets):
    for name in ("movies.csv", "links.csv"):
        command("import_movies", datasets / "movies/ml-latest-small" / name, "--no-rebuild")
    for user in ("letterboxd-ratings", "imdb-ratings-resaved"):
        sample = datasets.parent / "samples/movies" / f"{user}.csv"
        command("import_likes", sample, "--user", user, "--no-rebuild")
    likes = ["2571", "4973", "1201", "47", "1411", "letterboxd-past-lives-2023"]
    assert opinions("letterboxd-ratings") == dict.fromkeys(likes, "like") | {"1562": "dislike"}
    assert opinions("imdb-ratings-resaved") == {"2571": "like", "4973": "like", "1562": "seen"}


@pytest.mark.parametrize(
    ("films", "wanted"),
    [
        (["The Empire Strikes Back,1980", "The Cabin in the Woods,2011"], {"v", "cabin"}),
        (["Third Man,1949"], {"1"}),
        (["Nosferatu,1979"], {"letterboxd-nosferatu-1979"}),
        (["The Empire Strikes Back,1981"], {"letterboxd-the-empire-strikes-back-1981"}),
        (["Emma,1997"], {"letterboxd-emma-1997"}),
        (["Che,2008"], {"letterboxd-che-2008"}),
        (["Alien,1979", "Alien,1980"], {"7", "letterboxd-alien-1980"}),
        (["Alien: The Making,1979"], {"letterboxd-alien-the-making-1979"}),
    ],
)
def test_a_near_title_or_year_matches_only_where_one_film_clearly_fits(
    bring, command, write, films, wanted
):
    more = """movie,title
v,Star Wars: Episode V - The Empire Strikes Back (1980)
cabin,"Cabin in the Woods, The (2012)"
che1,Che: Part One (2008)
che2,Che: Part Two (2008)
"""
    command("import_movies", write(more, "more.csv"), "--no-rebuild")
    rows = (f"2024-01-05,{film},https://boxd.it/{place},5\n" for place, film in enumerate(films))
    report = bring(RATINGS + "".join(rows))
    assert opinions().keys() == wanted
    assert ("near title or year" in report) == bool(wanted & {"v", "1"})
