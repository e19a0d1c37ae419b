"""The opinions that a user can have of a movie, and the other words that answers use."""

from enum import IntEnum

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
