"""The `USER… | --all` arguments."""

from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from recommender.movies.constants import MOVIES
from recommender.movies.operations import users
from recsite.core.errors import UserError
from recsite.core.ids import check_id
from recsite.core.snapshots import changes, live


def add_users(parser: CommandParser) -> None:
    parser.add_argument("users", nargs="*", metavar="USER")
    parser.add_argument("--all", action="store_true", help="every user")


def chosen_users(options: dict[str, Any]) -> Iterator[str]:
    """An unknown user is refused before anything is printed."""
    if bool(options["users"]) == options["all"]:
        raise UserError("Name one or more users, or give --all.")
    for user in options["users"]:
        users.get(check_id("user", user))
    yield from options["users"]
    if options["all"]:
        state = changes.state(MOVIES)
        for user in users.every_id():
            # Users come and go while this runs.
            with live.serving(MOVIES, state) as recommender:
                is_known = user in recommender
            if is_known:
                yield user
