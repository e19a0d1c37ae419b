"""The names that every layer shares: the recommender's own, its log's, and its answers'."""

from enum import IntEnum

MOVIES = "movies"

# What a write can touch.
USERS, CATALOGUE, DELETED_MOVIES = "users", "movies", "deleted movies"
# One new opinion, as "user/movie", which workers can take in without asking the database.
LIKES, HIDES = "likes", "hides"

METRICS = ("overlap", "cosine", "jaccard")
# What a recommendation can rest on.
BASES = ("likes", "genres", "popular")


class Kind(IntEnum):
    # A cleared opinion keeps its row and date, so that an older import cannot bring it back.
    NONE = 0
    LIKE = 1
    DISLIKE = 2
    SEEN = 3

    @property
    def word(self) -> str:
        return self.name.lower()
