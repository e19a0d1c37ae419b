import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

POSTS = "url,title,text,status\nhttps://b.test/a,A,Bees,\nhttps://b.test/b,B,Hives,{}\n"
IMPORTS = {
    "likes": (["import_likes"], "user,movie,timestamp\na,1,2020-01-01\n", "a,2,\nb,1,\n"),
    "movies": (["import_movies"], "movie,title\n1,Up\n", "2,Down\n"),
    "films": (["import_likes", "--user=a"], "Title,Year,Rating10\nUp,2009,9\n", "On,2001,2\n"),
    "calls": (["import_measurements"], "user,service,rt,timestamp\na,s,1,2020-01-01\n", "b,t,2,\n"),
    "callers": (["import_measurements", "--users"], "user,country\na,DE\n", "b,FR\n"),
    "posts": (["import_posts", "b"], POSTS.format(""), "https://b.test/b,B,Hives,draft\n"),
}


def everything():
    return {model: list(model.objects.values_list()) for model in apps.get_models()}


@pytest.mark.parametrize(("arguments", "first", "more"), IMPORTS.values(), ids=IMPORTS)
def test_a_dry_run_stores_nothing_and_counts_as_the_import_does(
    command, write, arguments, first, more
):
    for content in (first, first + more):
        run = (*arguments, write(content), "--no-rebuild")
        before = everything()
        *rehearsed, _ = command(*run, "--dry-run").err.splitlines()
        assert everything() == before
        assert "The first rows, as understood:" in rehearsed
        assert rehearsed[-1] == command(*run).err.splitlines()[-1]


@pytest.mark.parametrize(
    ("route", "content", "chosen"),
    [
        ("users/a/imports", "movie,grade,x\n1,5,1\n2,1,2\n", "rating=grade"),
        ("measurements", "user,service,rt,status,x\na,s,1,0,1\na,s,1,1,0\n", "ok=status"),
        (
            "blogs/b/imports",
            "url,title,text,hidden,x\nhttps://b.test/,A,B,1,draft\n",
            "private=hidden",
        ),
    ],
)
def test_upload_routes_take_the_same_choices_and_speak_of_parameters(
    api, run_jobs, route, content, chosen
):
    def upload(**choices):
        file = {"file": SimpleUploadedFile("t.csv", content.encode())}
        body, query = (file, choices) if route == "measurements" else (file | choices, {})
        location = api.client.post(f"/api/v1/{route}", body, query_params=query)["Location"]
        run_jobs()
        return api.client.get(location).json()

    assert f"Give column={chosen} if it is" in upload()["error"]
    report = upload(column=chosen, ignore_column=["x", "y"], dry_run=True)["report"]
    assert report["dry run"]
    assert report["tables"][0]["columns"][-2]["field"] == chosen.partition("=")[0]
