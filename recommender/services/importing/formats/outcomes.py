"""Which column of a log says whether a call worked, and what its cells mean."""

import re
from collections.abc import Callable
from http import HTTPStatus

import numpy as np

from recsite.core.importing.tables.batches import Batch
from recsite.core.importing.tables.columns import Column, simplify
from recsite.core.importing.tables.reading import Table
from recsite.core.importing.tables.unread import Doubt, UnreadColumn
from recsite.core.importing.wording import option

COLUMNS = [
    Column("ok", ("ok", "success", "succeeded", "successful", "is_success", "is_ok")),
    # Anything in it but an empty cell, 0 or false means that the call failed.
    Column("error", ("exitcode", "errormsg", "error_message"), by_name=False),
]
YES, NO = ("true", "t", "yes", "y", "1", "1.0"), ("false", "f", "no", "n", "0", "0.0")
WORKED = ("ok", "success", "succeeded", "successful", "up", "pass", "passed", "healthy")
FAILED = (
    *("fail", "failed", "failure", "down", "error", "err", "ko", "nok", "unhealthy"),
    *("timeout", "timed out", "timed_out", "refused", "unreachable", "unavailable"),
)
# curl writes 000 when no answer came, and JMeter says "Non HTTP response code".
NO_ANSWER = re.compile(r"000?|-1|non http .*")
STATUS = re.compile(r"(?:http\S* )?([1-5]\d\d)(?:\.0| [a-z][a-z -]*)?")
ERROR_MESSAGE = re.compile(r"refused|timed? ?out|unreachable|reset|resolve|error|fail|exception")
STATUSES_IN_USE = {*HTTPStatus, 499, *range(520, 531)}

ERROR_WORDS = {
    *("error", "errors", "err", "errno", "fail", "failed", "failure", "failures"),
    *("exception", "timedout", "lost", "loss", "down", "exit", "exitcode"),
}
OUTCOME_WORDS = ERROR_WORDS | {
    *("status", "statuscode", "httpcode", "code", "rc", "result", "outcome", "state", "verdict"),
    *("ok", "success", "succeeded", "passed", "up", "alive", "reachable", "available", "healthy"),
}
PLAIN_ERROR_HEADERS = ("error", "err", "failed", "failure", "iserror", "haserror", "timedout")
# A country's code, an error bar, or where a call was sent from.
NO_OUTCOME_WORDS = {"country", "zip", "postal", "region", "airport", "iata", "std", "cache"}


def settle(table: Table) -> None:
    """Read an outcome whose meaning is certain. With none, ask about what may be one."""
    candidates = [column for column in table.unread() if not column.is_named(NO_OUTCOME_WORDS)]
    for field, is_certain in (("ok", _certainly_says_ok), ("error", _certainly_holds_errors)):
        if field not in table and (column := next(filter(is_certain, candidates), None)):
            table.read_as(field, column.place)
            candidates.remove(column)
    if "ok" not in table:
        # A call may end with no error of its own, and a status of 503.
        if "error" in table:
            candidates = [column for column in candidates if not column.is_named(ERROR_WORDS)]
        doubts = list(map(_doubt, filter(_may_be_an_outcome, candidates)))
        table.ask_about(doubts, "a call's outcome")


def _doubt(column: UnreadColumn) -> Doubt:
    is_exit_code = 0 in column.numbers and 1 < max(column.numbers) < HTTPStatus.CONTINUE
    if column.is_named(ERROR_WORDS) or is_exit_code or _holds_error_messages(column):
        return Doubt(column, "error")
    as_error = option("column", f"error={column.header}")
    return Doubt(column, "ok", f"If it marks the calls that failed, give {as_error}.")


def read(batch: Batch) -> np.ndarray:
    """For each call 1 if it worked, 0 if it failed, or NaN where nothing is said."""
    ok = batch.parsed("ok", parse_outcome, np.nan, "true, false or an HTTP status code")
    if "error" in batch.table:
        ok[batch.parsed("error", _is_an_error, False, "")] = 0
    return ok


def parse_outcome(text: str) -> float:
    """A redirect counts as an answer. Raises ValueError."""
    text = text.lower()
    if status := STATUS.fullmatch(text):
        return float(int(status[1]) < HTTPStatus.BAD_REQUEST)
    if text in YES + WORKED:
        return 1.0
    if text in NO + FAILED or NO_ANSWER.fullmatch(text):
        return 0.0
    raise ValueError(text)


def _is_an_error(text: str) -> bool:
    return text.lower() not in (*NO, *WORKED, "no error", "nil", "<nil>")


def _is_a_status(text: str) -> bool:
    status = STATUS.fullmatch(text)
    return bool(status) and int(status[1]) in STATUSES_IN_USE  # type: ignore[index]


def _most(values: list[str], test: Callable[[str], object]) -> bool:
    return bool(values) and 2 * sum(bool(test(value)) for value in values) >= len(values)


def _certainly_says_ok(column: UnreadColumn) -> bool:
    is_named = column.is_named(OUTCOME_WORDS | {"http"})
    if column.is_descriptive and not is_named:
        return False
    values = column.values
    statuses = list(filter(_is_a_status, values))
    words = [value for value in values if value in WORKED + FAILED or NO_ANSWER.fullmatch(value)]
    # 0 is curl's 000 after a spreadsheet, but by itself it is a program's success.
    zeros = [value for value in values if value == "0" and (statuses or "http" in column.words)]
    if not values or len(statuses + words + zeros) < len(values) or values == ["-1"]:
        return False
    if is_named:
        # An error column is empty for a call that worked, which `ok` would not understand.
        return not column.is_named(ERROR_WORDS)
    # Round numbers alone could be anything.
    return "200" in values and any(not value.endswith("00") or value == "000" for value in values)


def _certainly_holds_errors(column: UnreadColumn) -> bool:
    return simplify(column.header) in PLAIN_ERROR_HEADERS and set(column.numbers) <= {0, 1}


def _holds_error_messages(column: UnreadColumn) -> bool:
    """Such a column is empty for a call that worked."""
    return column.has_gaps and _most(column.values, ERROR_MESSAGE.search)


def _may_be_an_outcome(column: UnreadColumn) -> bool:
    # A state may be Ohio.
    if column.is_named(OUTCOME_WORDS - {"state"}):
        return bool(column.first_values)
    if column.is_descriptive or column.is_one_number:
        return False
    if _holds_error_messages(column):
        return True
    return _most(column.values, lambda value: value in YES + NO + WORKED + FAILED) or (
        "200" in column.values and _most(column.values, _is_a_status)
    )
