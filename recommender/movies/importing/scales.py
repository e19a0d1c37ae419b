"""What a file's ratings mean: the top of their scale, and whether 0 is on it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recommender.movies.importing.formats.likes import PLAIN_RATING_SPELLINGS, LikesFile
from recommender.movies.operations.ratings import Scale, ScaleEvidence
from recsite.core.errors import UserError
from recsite.core.ids import check_id
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.tables.columns import simplify

# Few people give the very lowest rating, so this share of zeros suggests "not rated".
MANY_ZEROS = 0.2
ZEROS_THAT_ARE_NO_CHANCE = 20


@dataclass(frozen=True)
class LikesOptions:
    """What the user may say about a file of likes."""

    user: str | None = None
    scale: float | None = None
    min_rating: float | None = None
    zero: str | None = None  # "unrated" or "lowest"
    feedback: Sequence[str] = ()  # each WORD=MEANING

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> LikesOptions:
        """From a command's options, a route's parameters or a form's fields."""
        return cls(
            **{name: given[name] for name in cls.__annotations__ if given.get(name) is not None}
        )

    def __post_init__(self) -> None:
        if self.user is not None:
            check_id("user", self.user)
        if self.scale is not None and not 0 < self.scale < math.inf:
            raise UserError("The scale is the highest possible rating, and must be above 0.")
        if self.min_rating is not None and not math.isfinite(self.min_rating):
            raise UserError("The least rating of a like must be a number.")


def settle_scale(
    likes: LikesFile, evidence: ScaleEvidence, given: LikesOptions, report: ImportReport
) -> Scale:
    name = likes.table.file.name
    if not evidence.count:
        if given.min_rating is not None:
            raise UserError(f"{name} has no ratings, so it does not take `--min-rating`.")
        report.facts["scale"] = "none, as there are no ratings"
        return Scale(None)
    top, source = given.scale, "as given"
    if top is None and not likes.scale_is_hint:
        top, source = likes.scale, "from the format"
    if top is None:
        top, source = evidence.top(), "from the ratings"
    if top is None and likes.scale and evidence.mostly_within(likes.scale):
        top, source = likes.scale, "from the format"
    if top is None and given.min_rating is None:
        raise scale_in_doubt(name, evidence.lowest, evidence.highest)
    report.facts["scale"] = "unknown" if top is None else f"up to {top:g}, {source}"
    return Scale(top, given.min_rating)


def scale_in_doubt(name: str, lowest: float, highest: float) -> UserError:
    return UserError(
        f"The ratings in {name} run from {lowest:g} to {highest:g}, which leaves their scale in"
        " doubt. Give the highest possible rating with `--scale`."
    )


def zero_is_unrated(
    likes: LikesFile, evidence: ScaleEvidence, given: LikesOptions, report: ImportReport
) -> bool:
    """Book sites, among others, write 0 for "not rated". Film sites have it as a rating."""
    if given.zero:
        return given.zero == "unrated"
    is_common = evidence.zeros >= MANY_ZEROS * evidence.count
    if not (is_common and evidence.lowest == 0 and evidence.highest > 2 and likes.scale_is_hint):
        return False
    share = f"{evidence.zeros / evidence.count:.0%} of the ratings in {likes.table.file.name} are 0"
    if simplify(likes.table.heading("rating")) not in map(simplify, PLAIN_RATING_SPELLINGS):
        report.note(
            f"{share}, so 0 is taken to mean not rated. Give `--zero lowest` if it is a rating."
        )
        return True
    if evidence.zeros >= ZEROS_THAT_ARE_NO_CHANCE:
        raise UserError(
            f"{share}, which may mean not rated. Nothing was stored."
            " Give `--zero unrated` or `--zero lowest` to say which."
        )
    return False
