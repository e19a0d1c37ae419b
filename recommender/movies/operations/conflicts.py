"""What a write does to the opinion that is stored already, as ON CONFLICT clauses."""

from recommender.movies.constants import Kind, Precedence

_UPDATE = "ON CONFLICT (user_id, movie_id) DO UPDATE SET kind = excluded.kind"
_VERDICTS = f"({Kind.LIKE}, {Kind.DISLIKE})"
_IS_NEWER = "excluded.time > movies_opinion.time"
# A write made now outdates the stored row, even if that came from a clock ahead of ours.
_LATEST = f"CASE WHEN {_IS_NEWER} THEN excluded.time ELSE movies_opinion.time + 1 END"

# For a dated opinion. A viewing gives way to an older like, as it would have had that come first.
KEEP_NEWEST = f"""{_UPDATE}, time = excluded.time, precedence = excluded.precedence
    WHERE {_IS_NEWER}
    OR (excluded.time = movies_opinion.time AND excluded.kind <> movies_opinion.kind)
    OR excluded.precedence > movies_opinion.precedence
    OR (movies_opinion.precedence = {Precedence.VIEWED} AND excluded.kind IN {_VERDICTS})"""
OVERRULE = f"{_UPDATE}, time = {_LATEST}, precedence = NULL"

# These keep the stored precedence, so that a viewing cannot let a cleared like come back.
VIEW = f"""{_UPDATE}, time = excluded.time
    WHERE movies_opinion.kind NOT IN {_VERDICTS} AND {_IS_NEWER}"""
VIEW_NOW = f"{_UPDATE}, time = {_LATEST} WHERE movies_opinion.kind NOT IN {_VERDICTS}"
