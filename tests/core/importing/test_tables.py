import csv
import io
import math
import zipfile
from datetime import UTC, datetime
from pathlib import PurePosixPath

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsite.core import limits
from recsite.core.domains import Listing
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables import text as text_module
from recsite.core.importing.tables.columns import USER_SPELLINGS, Column, ReadOptions
from recsite.core.importing.tables.dates import from_microseconds
from recsite.core.importing.tables.reading import open_table
from recsite.core.management.output import write_table

COLUMNS = [Column("user", USER_SPELLINGS, required=True), Column("value", required=True)]
CLEAN = "user,value\nZoë,4.5\n007,1200\n"
EXPECTED = [("Zoë", 4.5), ("007", 1200.0)]


def file_of(data):
    return SourceFile(PurePosixPath("t.csv"), len(data), lambda: io.BytesIO(data), len(data))


def read(content, how="numbers", report=None, **options):
    data = content if isinstance(content, bytes) else content.encode()
    table = open_table(file_of(data), COLUMNS, ReadOptions(**options))
    return [
        row
        for batch in table.batches(report or ImportReport())
        for row in batch.rows(batch.texts("user"), getattr(batch, how)("value"))
    ]


def values(cells, how, separator="\t", **options):
    lines = [f"user{separator}value", *(f"u{separator}{cell}" for cell in cells)]
    return [value for _, value in read("\n".join(lines), how, **options)]


def workbook(*sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        "sep=;\nUser ID;VALUE\nZoë;4,5\n007;1.200\n",
        'Value, "user_id"\n"4.5", "Zoë"\n"1,200",007',
        "User value report\n\n,\n" + CLEAN.replace("\n", "\n\n,\n"),
        "[User ID]\t[Value]\n=========\t\nZoë\t4.5\n[User ID]\t[Value]\n007\t1 200\n",
        workbook([["Notes"]], [["A title"], [], ["User", "Value"], ["Zoë", 4.5], ["007", 1200]]),
    ],
    ids=range(16),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    assert read(content) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("user,amount\na,1\n", "no value column"),
        ("user,value,Value\na,1,2\n", "two columns named"),
        ('user,value\na,1\n"b,2\nc,3\n', "line 3: a quotation mark is never closed"),
        ('user,value\na,"1,234"\n', "line 2.*'1,234' can be read in two ways. Give `--decimal"),
        (b"\x81\x8d\x00\xff" * 9, "--encoding"),
        (b"PK\x03\x04 and then nothing", "cannot be read as a workbook"),
        ('{"user": "a", "value": 1}\n', "is JSON"),
        ("\n\n", "is empty"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(content, cause):
    with pytest.raises(UserError, match=cause):
        read(content)


@given(
    users=st.lists(st.sampled_from(["Zoë", "½", "€5", "“q”", "a–b", "ß", "u"]), min_size=1),
    encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_a_small_file_is_never_taken_for_another_encoding(users, encoding):
    content = "user,value\n" + "".join(f"{user},1\n" for user in users)
    assert [user for user, _ in read(content.encode(encoding))] == users


def test_an_encoding_can_be_named():
    assert read("user,value\nЖук,1\n".encode("cp1251"), encoding="cp1251") == [("Жук", 1)]
    with pytest.raises(UserError, match="not an encoding"):
        read(CLEAN, encoding="hex")
    with pytest.raises(UserError, match="not all ascii"):
        read(CLEAN, encoding="ascii")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("sample", range(40, 46, 2))
def test_the_sample_may_end_inside_a_character(monkeypatch, encoding, sample):
    monkeypatch.setattr(text_module, "SAMPLE_BYTES", sample)
    assert read(f"user,value\n{'語' * 40},1\n".encode(encoding)) == [("語" * 40, 1)]


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 100)
    with pytest.raises(UserError, match="line of over 100"):
        read("user,value\n" + "x" * 500)


def test_numbers_follow_the_rest_of_their_column():
    assert values(["1,234", "0,5"], "numbers") == [1.234, 0.5]
    assert values(["1,234", "0.5", "1e3", "−2"], "numbers") == [1234, 0.5, 1000, -2]
    assert values(["1.234"], "numbers") == [1.234]
    assert values(["1.234"], "numbers", decimal=",") == [1234]
    assert all(map(math.isnan, values(["", "null", "N/A"], "numbers")))
    assert values(["inf", "1_0", "1,2,3", "0x1F", "7"], "numbers") == [7]


@pytest.mark.parametrize(
    "cell",
    [
        *("1707868800", "1707868800000", "1.7078688E+09", "1707868800,0", "20240214", "45336"),
        *("2024-02-14", "2024-02-14T01:00:00+01:00", "2024-02-14 00:00", "2024/02/14"),
        *("14/02/2024", "2/14/24", "14.2.2024", "14 Feb 2024", "February 14, 2024 12:00 AM"),
        "Wed, 14 Feb 2024 00:00:00 GMT",
    ],
)
def test_dates_in_any_usual_spelling(cell):
    assert from_microseconds(*values([cell], "times")) == datetime(2024, 2, 14, tzinfo=UTC)


def test_counters_that_pass_through_the_range_of_spreadsheet_days_keep_their_order():
    times = values(["9", "45336", "90000"], "times")
    assert times == sorted(times)


def test_day_and_month_are_never_guessed():
    def months(cells, **options):
        return [from_microseconds(time).month for time in values(cells, "times", **options)]

    assert months(["01/02/2024", "13/03/2024"]) == [2, 3]
    assert months(["01/02/2024", "03/13/2024"]) == [1, 3]
    assert months(["01/02/2024"], date_order="dmy") == [2]
    assert months(["March", "Monday", "31/31/2024", "1 May 2024 10:00 CST"]) == []
    with pytest.raises(UserError, match=r"line 2.*--date-order"):
        months(["01/02/2024"])


CELLS = st.text(st.sampled_from("ab,\"'=-@\n\ré7"), min_size=1).filter(
    lambda cell: cell.strip("-=\r\n")
)


@given(rows=st.lists(st.tuples(CELLS, CELLS), min_size=1), block=st.integers(1, 60))
def test_what_is_written_is_read_back_with_its_line_wherever_blocks_end(rows, block):
    out = io.StringIO()
    write_table(Listing(["user", "value"], rows), out)
    reader = csv.reader(io.StringIO(out.getvalue(), newline=""))
    ends = []
    for cells in reader:
        assert not any(cell.startswith(("=", "-", "@", "\r")) for cell in cells)
        ends.append(reader.line_num)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_module, "BLOCK_CHARACTERS", block)
        table = open_table(file_of(out.getvalue().encode()), COLUMNS)
        found = [
            row
            for batch in table.batches(ImportReport())
            for row in batch.rows(batch.texts("user"), batch.texts("value"), batch.lines)
        ]
    assert found == [(*row, end + 1) for row, end in zip(rows, ends, strict=False)]


@given(
    start=st.sampled_from([b"", b"user,value\n", b"user;value\n", b"\xff\xfe", b"\x1f\x8b"]),
    rest=st.binary() | st.text('u1,;."\n\r\0:/-eT').map(str.encode),
    how=st.sampled_from(["numbers", "times", "ids"]),
)
def test_any_bytes_give_rows_or_a_message(start, rest, how):
    try:
        rows = read(start + rest, how)
    except UserError as error:
        assert "t.csv" in str(error)
    else:
        assert not any("\0" in user for user, _ in rows)


def test_a_terminal_gets_aligned_text_with_no_markup_or_escapes():
    out = io.StringIO()
    write_table(Listing(["user", "score"], [("[red]a\x1b[2J", 0.5), ("b", 12.25)]), out, "table")
    assert [line.split() for line in out.getvalue().splitlines()[2:]] == [
        ["[red]a", "[2J", "0.5000"],
        ["b", "12.2500"],
    ]


def with_far_cell(**cell):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["user", "value"])
    book.active.append(["ann", 1])
    for name, value in cell.items():
        setattr(book.active["AA1000000"], name, value)
    book.save(content)
    return content.getvalue()


def rewritten(content, old, new):
    """A workbook that no spreadsheet would save."""
    before, after = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(after, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in before.namelist():
            archive.writestr(name, before.read(name).replace(old, new))
    return after.getvalue()


@pytest.mark.parametrize("cell", [b'r="AA1000000"', b"s='0' r='AA1000000'", b'r="XFD1000000"'])
def test_a_stray_far_cell_is_refused_however_it_is_written(cell):
    with pytest.raises(UserError, match="Delete any stray cell"):
        read(rewritten(with_far_cell(value=7), b'r="AA1000000"', cell))


def test_a_sheet_is_read_in_parts_and_its_rows_keep_their_numbers():
    header = ["", "user", "value", *[None] * 999, "note"]
    rows = [[], [], header, ["", "ann", "x"], *(["", "bo", number] for number in range(450))]
    report = ImportReport()
    assert read(workbook(rows), report=report) == [("bo", number) for number in range(450)]
    assert [each["line"] for each in report.rejections] == [4]


def test_a_far_cell_that_is_only_styled_does_no_harm():
    assert read(with_far_cell(number_format="0.00")) == [("ann", 1.0)]


def test_the_cells_of_all_sheets_count_together(monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_CELLS", 7)
    sheet = [["user", "value"], ["ann", 0]]
    assert read(workbook(sheet)) == [("ann", 0.0)]
    with pytest.raises(UserError, match="over 7 cells"):
        read(workbook(sheet, sheet))


def test_each_kind_of_cell_is_printed_alike_alone_and_among_others():
    moment = datetime(2024, 1, 5, tzinfo=UTC)
    cells = ["a", "=1", -1, 0.5, None, True, ["x", "y"], moment]
    texts = ["a", "'=1", "-1", "0.5", "", "true", "x|y", "2024-01-05T00:00:00+00:00"]
    write_table(Listing(texts, [cells]), across := io.StringIO())
    write_table(Listing(["n", "cell"], list(enumerate(cells))), down := io.StringIO())
    assert across.getvalue().splitlines()[1].split(",") == texts
    assert [line.split(",")[1] for line in down.getvalue().splitlines()[1:]] == texts


def test_rows_that_came_before_an_interruption_are_printed():
    def rows():
        yield from ((number,) for number in range(1_500))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_table(Listing(["n"], rows()), out := io.StringIO())
    assert out.getvalue().split() == ["n", *map(str, range(1_500))]
