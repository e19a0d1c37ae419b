import pytest

from recsite.core.models import Change
from recsite.core.snapshots import changes


def test_ids_are_merged_and_records_keep_their_order(tally):
    for text in ("b/\n", "a", "b/\n"):
        with changes.writing(tally.name) as entry:
            entry.touch("count", [text])
            entry.record("notes", {"text": text, "time": (1 << 62) + entry.position})
    logged = changes.between(tally, 0, 3)
    assert logged.touched == {"count": {"a", "b/\n"}}
    assert [(each["text"], each["time"] % 4) for each in logged.records["notes"]] == [
        ("b/\n", 1),
        ("a", 2),
        ("b/\n", 3),
    ]
    assert changes.between(tally, 1, 2).touched == {"count": {"a"}}
    assert changes.waiting(tally.name, after=1).size == 4


def test_a_gap_in_the_log_is_noticed(tally):
    tally.add()
    tally.add()
    Change.objects.filter(position=1).delete()
    assert changes.between(tally, 0, 2) is None


def test_a_write_that_fails_leaves_no_trace(tally):
    with pytest.raises(ZeroDivisionError), changes.writing(tally.name):
        tally.add()
        raise ZeroDivisionError
    assert changes.state(tally.name).position == 0
    assert not Change.objects.exists()


def test_a_write_inside_another_has_a_log_position_of_its_own(tally):
    with changes.writing(tally.name):
        tally.add()
    assert list(Change.objects.order_by("position").values_list("position", "size")) == [
        (1, 0),
        (2, 1),
    ]
