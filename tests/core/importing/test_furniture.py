import pytest

from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import open_one
from recsite.core.importing.tables.columns import Column
from recsite.core.importing.tables.reading import open_table

COLUMNS = [Column("user", required=True), Column("item", required=True), Column("value")]
HEADER, ROWS = "user,item,value\n", "ann,1,2\nbob,2,3\n"


def users_and_report(path):
    report = ImportReport()
    with open_one(path) as file:
        batches = open_table(file, COLUMNS).batches(report)
        return [user for batch in batches for (user,) in batch.rows(batch.ids("user"))], report


@pytest.mark.parametrize(
    ("content", "left_out"),
    [
        (ROWS + "Total,,5\n", {"totals": 1}),
        (ROWS + "TOTAL:,3,5\n\n", {"totals": 1}),
        (ROWS + ",Total,5\n", {"totals": 1}),
        (ROWS + "Sum,3,5\nAverage,1.5,2.5\n", {"totals": 2}),
        ("ann,1,2\nSubtotal,,2\nbob,2,3\n", {"totals": 1}),
        (",,ms\n" + ROWS, {"units": 1}),
        ("-,-,(1-5)\n" + ROWS, {"units": 1}),
        ("[id],[id],[kbit/s]\n" + ROWS, {"units": 1}),
    ],
)
def test_a_row_of_totals_or_units_is_not_data(write, content, left_out):
    users, report = users_and_report(write(HEADER + content))
    assert (users, report.facts["left out"], report.rejected) == (["ann", "bob"], left_out, 0)


@pytest.mark.parametrize(
    "content",
    ["total,1,2\nann,1,2\n", "total,1,2\ntotal,2,2\n", "ann,1,2\ntotal,heat,2\n", "s,ms,\n"],
)
def test_a_user_may_be_called_total(write, content):
    users, report = users_and_report(write(HEADER + content))
    assert (len(users), report.skipped) == (content.count("\n"), 0)


def test_ids_that_look_like_missing_values_are_kept_and_pointed_out(write):
    users, report = users_and_report(write(HEADER + "nan,1,2\n\\N,1,2\nNancy,1,2\n"))
    assert users == ["nan", "\\N", "Nancy"]
    assert "look like missing values: '\\\\N', 'nan'." in report.notes[0]
