"""Numbers as people write them: with a decimal point or comma, and grouped or not."""

import math
import re

# One mark before three digits: 1,234 is over a thousand in London, and under two in Paris.
EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
SPACING = re.compile(r"(?<=\d)[ '’\u00a0\u202f](?=\d{3}(?!\d))")
# A minus sign, and the full-width forms that East Asian keyboards type.
PLAIN_SIGNS = str.maketrans("\u2212－＋．，０１２３４５６７８９", "--+.,0123456789")
WRITTEN_WITH = {
    point: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}(\{group}\d{{3}})+)(\{point}\d*)?(e[-+]?\d+)?", re.IGNORECASE
    )
    for point, group in (".,", ",.")
}


def decimal_mark(text: str) -> str | None:
    """The decimal mark that this one number proves, if any."""
    text = _tidy(text)
    fits = [mark for mark, pattern in WRITTEN_WITH.items() if pattern.fullmatch(text)]
    return fits[0] if len(fits) == 1 and any(map(str.isdigit, text)) else None


def parse_number(text: str, mark: str = ".") -> float:
    """`mark` decides only where the text itself does not. Raises ValueError."""
    text = _tidy(text)
    mark = decimal_mark(text) or mark
    if not WRITTEN_WITH[mark].fullmatch(text):
        raise ValueError(text)
    number = float(text.replace("," if mark == "." else ".", "").replace(",", "."))
    if not math.isfinite(number):
        raise ValueError(text)
    return number


def _tidy(text: str) -> str:
    return SPACING.sub("", text.translate(PLAIN_SIGNS))
