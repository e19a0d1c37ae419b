"""The names that every layer shares: the recommender's own, its log's, and its answers'."""

from enum import IntEnum

MOVIES = "movies"

# What a write can touch.
USERS, CATALOGUE, DELETED_MOVIES = "users", "movies", "deleted movies"
# The log's record of one opinion as it was stored: its user, movie, kind and time.
OPINIONS = "opinions"

# Between the ids in one cell of a table. No id can hold it.
ID_SEPARATOR = "/"

METRICS = ("overlap", "cosine", "jaccard")
# What a recommendation can rest on.
BASES = ("likes", "viewings", "genres", "trending", "popular", "new")
CHARTS = {
    "trending": "The movies that have been liked and watched most of late.",
    "popular": "The movies with the most likes.",
    "new": "The latest releases.",
}
HOME_ROWS = ("for_you", "because", "trending", "new", "genre", "popular")


class Kind(IntEnum):
    # A cleared opinion keeps its row and date, so that an older import cannot bring it back.
    NONE = 0
    LIKE = 1
    DISLIKE = 2
    SEEN = 3

    @property
    def word(self) -> str:
        return self.name.lower()

    @property
    def noun(self) -> str:
        return "viewing" if self == Kind.SEEN else self.word


# Given to a write in place of a kind. It is stored as SEEN, and never replaces a like or a dislike.
VIEWING = 4


class Precedence(IntEnum):
    """How much an opinion says, where its time does not settle that. A greater one always wins."""

    VIEWED = 1
    # Letterboxd keeps a film's rating and its heart in separate files, with unrelated dates.
    RATED = 2
    HEARTED = 3
