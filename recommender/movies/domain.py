from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from recsite.core.changes import Touched
from recsite.core.domains import Built, Domain, Overview, Page, Rows, Summary, register
from recsite.core.errors import UserError
from recsite.core.work import Work

if TYPE_CHECKING:
    import numpy as np

    from recommender.movies.recommender import Recommender

# What a write can touch.
USERS, CATALOGUE, DELETED_MOVIES = "users", "movies", "deleted movies"
# An import that touches more waits for a rebuild, since every worker would have to reread it.
MOST_OVERLAID = 2_000


class Movies(Domain["Recommender"]):
    name = "movies"
    title = "Movies"
    question = "Who is most like this user, and what should they watch?"
    first_step = Page("Import likes", "upload", "admin:movies_import")
    pages = [
        Page("Users", "group", "admin:movies_user_changelist"),
        Page("Movies", "movie", "admin:movies_movie_changelist"),
        first_step,
        Page("Import movies", "upload", "admin:movies_import_movies"),
    ]
    demo_request = "users/demo-001/similar?limit=3&metric=cosine"

    def format_version(self) -> int:
        from recommender.movies.recommender import Recommender

        return Recommender.FORMAT_VERSION

    def build(self, work: Work) -> Built:
        from recommender.movies import snapshot

        return snapshot.pack(snapshot.read_everything(work))

    def load(self, arrays: Mapping[str, np.ndarray]) -> Recommender:
        from recommender.movies.recommender import Recommender

        return Recommender.from_arrays(arrays)

    def overlay(self, model: Recommender, touched: Touched) -> None:
        from recommender.movies import snapshot

        for movie in touched[DELETED_MOVIES]:
            model.remove_movie(movie)
        snapshot.reread_users(model, touched[USERS])

    def fold(self, model: Recommender, summary: Summary, work: Work) -> Built:
        from recommender.movies import snapshot

        return snapshot.pack(model)

    def warm_up(self, model: Recommender) -> None:
        model.warm_up()

    def overview(self, summary: Summary) -> Overview:
        from recommender.movies.models import Movie, User

        if not User.objects.exists() and not Movie.objects.exists():
            return Overview()
        return Overview(
            {name.title(): summary.get(name, 0) for name in ("users", "movies", "likes")}
        )

    def create_demo(self, work: Work) -> None:
        from recommender.movies import demo

        demo.create()

    def evaluate(self, subject: str | None, work: Work) -> Rows:
        raise UserError("Similar users are exact, so there is nothing to score.")

    def exports(self) -> Mapping[str, Callable[[], Rows]]:
        from recommender.movies import exports

        return {"movies": exports.movies, "likes": exports.likes}


MOVIES = register(Movies())
