import pytest
from django.core.management import CommandError

from blogrec.models import Post


@pytest.fixture
def load(command, write):
    def run(header, shown, withheld, *options):
        rows = f"https://b.test/a,A,Bees,{shown}\nhttps://b.test/b,B,Hives,{withheld}\n"
        path = write(f"url,title,text,{header}\n{rows}")
        command("import_posts", "b", path, "--no-rebuild", *options)
        return list(Post.objects.values_list("title", flat=True))

    return run


@pytest.mark.parametrize(
    ("header", "cells", "field"),
    [
        ("is_hidden", ["false", "true"], "private"),
        ("is_public", [1, 0], "status"),
        ("stage", ["live", "draft"], "status"),
    ],
)
def test_a_column_that_may_mark_drafts_is_never_dropped(load, header, cells, field):
    with pytest.raises(CommandError, match=f"--column {field}={header} if it is"):
        load(header, *cells)
    assert load(header, *cells, "--column", f"{field}={header}") == ["A"]


def test_published_may_be_true_or_false(load):
    assert load("published", "true", "false") == ["A"]


def test_other_columns_pass(load):
    assert load("comments_enabled", "true", "false") == ["A", "B"]
