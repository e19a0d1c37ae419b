"""The words for what a user did, and which column of a table holds them, or the ratings."""

from collections.abc import Iterable, Mapping

from recommender.movies.constants import VIEWING, Kind
from recommender.movies.importing.formats.written_ratings import is_written
from recsite.core.errors import UserError
from recsite.core.importing.tables.columns import read_pairs, simplify, words_of
from recsite.core.importing.tables.reading import Table
from recsite.core.importing.tables.unread import Doubt, UnreadColumn
from recsite.core.importing.wording import listed, option

# Beside the kinds of opinion: a row that leaves it to its rating, and one to leave out.
UNSTATED, SKIPPED = -1, -2

WORDS_FOR: dict[int, str] = {
    Kind.LIKE: "like likes liked love loved favorite favorited favourite favourited heart hearted"
    " star starred thumbsup thumbup upvote upvoted positive",
    Kind.DISLIKE: "dislike dislikes disliked hate hated thumbsdown thumbdown downvote downvoted"
    " negative notinterested",
    VIEWING: "view views viewed viewing watch watched play plays played read",
    Kind.SEEN: "seen",
    Kind.NONE: "none",
}
WORDS = {word: kind for kind, words in WORDS_FOR.items() for word in words.split()}
# These mean an opinion only in a column that is known to hold one.
FLAGS: dict[str, int] = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "+1", "up", "👍"), Kind.LIKE),
    **dict.fromkeys(("-1", "-1.0", "down", "👎"), Kind.DISLIKE),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0"), Kind.SEEN),
}
# Under a header such as `disliked`, yes is a dislike, and no leaves it to the rating.
DISLIKE_FLAGS = {
    flag: UNSTATED if kind == Kind.SEEN else Kind.DISLIKE
    for flag, kind in FLAGS.items()
    if flag not in ("up", "👍")
}
RATING_EVENTS = ("rate", "rated", "rating", "review", "reviewed")
MEANINGS = {kind.word: int(kind) for kind in Kind} | {"view": VIEWING, "skip": SKIPPED}
# Feedback whose worth only the owner knows.
OTHER_FEEDBACK = {
    *("click", "clicked", "buy", "bought", "purchase", "purchased", "transaction", "order"),
    *("cart", "addtocart", "pv", "fav", "impression", "skip", "skipped", "share", "bookmark"),
    *("watchlist", "wishlist", "unlike", "hide", "good", "bad", "great", "meh", "neutral"),
    *("dropped", "abandoned", "onhold", "plantowatch", "towatch", "wanttowatch", "toread"),
}

RATING_WORDS = {
    *("rating", "ratings", "rated", "score", "star", "stars", "grade", "mark", "vote", "points"),
    *("preference", "relevance", "overall", "bewertung", "sterne", "nota", "voto", "valoración"),
    *("puntuación", "calificación", "оценка", "рейтинг", "评分", "評価", "평점"),
}
OPINION_WORDS = {
    *("opinion", "feedback", "event", "action", "behavior", "behaviour", "interaction"),
    *("reaction", "sentiment", "verdict", "polarity", "thumb", "thumbs", "recommend"),
    *("recommended", "voted", *WORDS_FOR[Kind.LIKE].split(), *WORDS_FOR[Kind.DISLIKE].split()),
}
# The crowd's figure, or the time or id of an event, is no verdict of this user's.
NO_VERDICT_WORDS = {
    *("average", "avg", "mean", "imdb", "tmdb", "critic", "critics", "count", "num"),
    *("mpaa", "age", "content", "parental", "id", "uuid", "time", "timestamp", "date", "at"),
}
HIGHEST_RATING = 100


class Vocabulary:
    """The usual words for feedback, and those that the user has explained."""

    def __init__(
        self, explained: Iterable[str] = (), has_ratings: bool = False, heading: str = ""
    ) -> None:
        rated = dict.fromkeys(RATING_EVENTS if has_ratings else (), UNSTATED)
        self._words = WORDS | rated
        says_dislike = Kind.DISLIKE in map(WORDS.get, [simplify(heading), *words_of(heading)])
        says_like = Kind.LIKE in map(WORDS.get, words_of(heading))
        self._flags = DISLIKE_FLAGS if says_dislike and not says_like else FLAGS
        self._explained = _meanings(read_pairs("feedback", explained, "WORD=MEANING"))

    def __contains__(self, text: str) -> bool:
        return text.lower() in self._explained or simplify(text) in self._words

    def parse(self, text: str) -> int:
        """Raises ValueError."""
        word = text.lower()
        for meaning in (
            self._explained.get(word),
            self._flags.get(word),
            self._words.get(simplify(word)),
        ):
            if meaning is not None:
                return meaning
        raise ValueError(text)


def settle(table: Table, vocabulary: Vocabulary) -> None:
    """Read a column of feedback if its meaning is certain, and ask about one that may be."""
    if "opinion" in table:
        return
    unread = table.unread()
    for column in unread:
        if _is_certain(column, vocabulary):
            table.read_as("opinion", column.place)
            return
    # A row with no rating is a like, unless another column says what happened.
    if "rating" in table and not table.look_at(table.places["rating"]).has_gaps:
        return
    for column in unread:
        if _holds_feedback(column, vocabulary):
            table.mark_in_doubt([column])
            raise _unknown_words(table, column, vocabulary)
    if "rating" not in table:
        ask_about_verdicts(table)


def ask_about_verdicts(table: Table, fields: tuple[str, ...] = ("rating", "opinion")) -> None:
    doubts = [Doubt(it, field) for it in table.unread() if (field := _may_be(it)) in fields]
    table.ask_about(doubts, "a rating or an opinion")


def _meanings(explained: Mapping[str, str]) -> dict[str, int]:
    for meaning in explained.values():
        if meaning.lower() not in MEANINGS:
            raise UserError(f"A word of `--feedback` means {', '.join(MEANINGS)}, not {meaning!r}.")
    return {word.lower(): MEANINGS[meaning.lower()] for word, meaning in explained.items()}


def _is_certain(column: UnreadColumn, vocabulary: Vocabulary) -> bool:
    """A title may be `Love`, so a column that describes something is never taken."""
    is_eligible = column.is_named(OPINION_WORDS) or not column.is_descriptive
    return is_eligible and bool(column.values) and all(it in vocabulary for it in column.values)


def _holds_feedback(column: UnreadColumn, vocabulary: Vocabulary) -> bool:
    if column.is_descriptive and not column.is_named(OPINION_WORDS):
        return False
    known = sum(it in vocabulary or simplify(it) in OTHER_FEEDBACK for it in column.values)
    return known > 0 and (column.is_named(OPINION_WORDS) or 3 * known >= len(column.values))


def _unknown_words(table: Table, column: UnreadColumn, vocabulary: Vocabulary) -> UserError:
    unknown = [value for value in column.values if value not in vocabulary]
    return UserError(
        f"The column {column.header!r} of {table.file.name} holds feedback, with words that are not"
        f" known: {listed(unknown)}. Nothing was stored. Give"
        f" {option('feedback', f'{unknown[0]}=like')} (or dislike, view or skip) for each of them,"
        f" or {option('column', f'opinion={column.header}')} to reject their rows,"
        f" or {option('ignore_column', column.header)} if the column does not matter."
    )


def _may_be(column: UnreadColumn) -> str:
    """The field that the column looks like, if any."""
    is_named = column.is_named(RATING_WORDS | OPINION_WORDS)
    if column.is_named(NO_VERDICT_WORDS) or (column.is_descriptive and not is_named):
        return ""
    values = column.first_values if is_named else column.values
    if not values or (column.is_one_number and not is_named):
        return ""
    if all(value in FLAGS for value in values) and not column.is_named(RATING_WORDS):
        return "opinion"
    if column.numbers and (is_named or max(map(abs, column.numbers)) <= HIGHEST_RATING):
        return "rating"
    if column.is_named(RATING_WORDS) or all(map(is_written, values)):
        return "rating"
    return "opinion" if is_named else ""
