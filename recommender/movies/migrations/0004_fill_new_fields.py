"""Fold the stored titles for search, and move Letterboxd's precedence out of the times.

Version 0.1.0 kept the precedence, from 1 to 3, as a time's microseconds. Finding those rows takes
one pass over the opinions, and no other row is written.
"""

from typing import Any

from django.db import migrations

from recommender.movies.operations.folding import folded_labels, folded_title

MOVIES_PER_STATEMENT = 2_000


def fold_titles(apps: Any, schema_editor: Any) -> None:
    movies = apps.get_model("movies", "Movie").objects
    described, last = movies.exclude(title="", genres="").order_by("pk"), 0
    while some := list(described.filter(pk__gt=last)[:MOVIES_PER_STATEMENT]):
        for movie in some:
            movie.folded_title = folded_title(movie.title)
            movie.folded_labels = folded_labels(movie.genres, movie.tags)
        folded = ["folded_title", "folded_labels"]
        movies.bulk_create(some, update_conflicts=True, unique_fields=["id"], update_fields=folded)
        last = some[-1].pk


def move_precedence(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "postgresql":
        # Managed hosts often set one, and the pass takes longer on a large site.
        schema_editor.execute("SET LOCAL statement_timeout = 0")
    # A time that ends in 1 by chance is no viewing unless it is of a seen movie.
    schema_editor.execute(
        "UPDATE movies_opinion SET precedence = time % 1000000, time = time - time % 1000000"
        " WHERE time % 1000000 BETWEEN 1 AND 3 AND kind <> 0"
        " AND (time % 1000000 = 2 OR (time % 1000000, kind) IN (VALUES (1, 3), (3, 1)))",
        None,
    )


class Migration(migrations.Migration):
    dependencies = [("movies", "0003_details_and_precedence")]
    operations = [migrations.RunPython(fold_titles), migrations.RunPython(move_precedence)]
