from collections.abc import Callable, Mapping
from typing import Any

lazy import numpy as np
lazy from django.db.models import QuerySet

from recommender.movies.constants import CATALOGUE, DELETED_MOVIES, MOVIES, OPINIONS, USERS, Kind
from recommender.movies.limits import QUICKLY_BUILT_LIKES
from recsite.core.domains import Built, Changes, Domain, Listing, Overview, Page, Summary, register
from recsite.core.errors import UserError
from recsite.core.progress import Progress
lazy from recommender.movies.importing import demo
lazy from recommender.movies.models import Movie, Opinion, User
lazy from recommender.movies.operations import evaluation, exports, overlay, snapshots
lazy from recommender.movies.operations.overlay import Update
lazy from recommender.movies.serving.recommender import Recommender
lazy from recsite.ml.kernels import load_compiler


class Movies(Domain["Recommender"]):
    name = MOVIES
    title = "Movies"
    question = "Who is most like this user, and what should they watch?"
    first_step = Page("Import likes", "upload", "admin:movies_import")
    pages = [
        Page("Users", "group", "admin:movies_user_changelist"),
        Page("Movies", "movie", "admin:movies_movie_changelist"),
        Page("Front page", "web", "admin:movies_front_page"),
        Page("Charts", "trending_up", "admin:movies_charts"),
        Page("Pick a few films", "thumb_up", "admin:movies_pick"),
        first_step,
        Page("Import movies", "upload", "admin:movies_import_movies"),
    ]
    demo_request = "users/demo-001/recommendations?limit=3"
    change_kinds = (USERS, CATALOGUE, DELETED_MOVIES, OPINIONS)

    def has_data(self) -> bool:
        return User.objects.exists() or Movie.objects.exists()

    def format_version(self) -> int:
        return Recommender.FORMAT_VERSION

    def build(self, progress: Progress) -> Built:
        return snapshots.pack(snapshots.read_everything(progress), {}, progress)

    def load(self, arrays: Mapping[str, np.ndarray]) -> Recommender:
        return Recommender.from_arrays(arrays)

    def read_changes(self, model: Recommender, changes: Changes) -> Update:
        return overlay.read(changes)

    def overlay(self, model: Recommender, update: Update) -> None:
        update.apply(model)

    def compact(self, model: Recommender, summary: Summary, progress: Progress) -> Built:
        return snapshots.pack(model, summary, progress)

    def rows_that_can_wait(self, summary: Summary) -> int:
        return summary["likes"] // 100 if summary["likes"] >= QUICKLY_BUILT_LIKES else 0

    def warm_up(self, model: Recommender) -> None:
        model.warm_up()

    def load_libraries(self) -> None:
        from recommender.movies.serving import recommender  # noqa: F401

        load_compiler()

    def compile_ahead(self) -> None:
        Recommender.from_rows([], [], [0], []).warm_up()

    def overview(self, summary: Summary) -> Overview:
        if not self.has_data():
            return Overview()
        sizes = {name.title(): summary.get(name, 0) for name in ("users", "movies", "likes")}
        return Overview(sizes, _quality(summary.get("validation") or {}))

    def counted(self) -> Mapping[str, QuerySet[Any]]:
        movies = Movie.objects.all()
        likes = Opinion.objects.filter(kind=Kind.LIKE, movie__in=movies)
        return {"Users": User.objects.all(), "Movies": movies, "Likes": likes}

    def create_demo(self, progress: Progress) -> None:
        demo.create()

    def evaluate(self, subject: str | None, progress: Progress) -> Listing:
        movies = overlay.stored_details()
        _, histories = snapshots.read_histories([movie.key for movie in movies], progress)
        details = [movie.details._replace(merged_ids=(), available=True) for movie in movies]
        rows = list(evaluation.compare(histories, details, progress.step))
        if not rows:
            raise UserError("There are too few likes to hold some out and look for them again.")
        return Listing(["method", "split", "users", "ndcg@10", "recall@10", "coverage"], rows)

    def exports(self) -> Mapping[str, Callable[[], Listing]]:
        return {"movies": exports.movies, "likes": exports.likes}


def _quality(scores: Mapping[str, float]) -> str:
    if not scores:
        return ""
    is_by_time = "trending" in scores
    held_back = "the latest likes" if is_by_time else "some likes"
    trending = f"{scores['trending']:.3f} for the trending movies and " if is_by_time else ""
    return (
        f"With {held_back} held back, each user's top ten scored {scores['model']:.3f} at finding"
        f" them, against {trending}{scores['popular']:.3f} for the most popular."
        " The score (nDCG@10) runs from 0, with none found, to 1, with all of them at the top."
    )


register(Movies())
