from datetime import UTC, datetime
from uuid import UUID

import numpy as np
import pytest
from django.db import IntegrityError, connection, models, transaction
from django.test.utils import isolate_apps

from recsite.core import db
from recsite.core.db.bulk import ROWS_PER_STATEMENT
from recsite.core.db.postgres import binary_copy
from recsite.core.models import Job

SIZES = [0, 1, ROWS_PER_STATEMENT, 2 * ROWS_PER_STATEMENT + 7]


@pytest.fixture
def reading(site):
    with isolate_apps("recsite.core"):

        class Reading(models.Model):  # noqa: DJ008
            key = models.IntegerField(unique=True)
            time = models.BigIntegerField(null=True)
            ok = models.BooleanField(null=True)
            low, high = models.FloatField(null=True), models.FloatField(null=True)

            class Meta:
                app_label = "core"

    with connection.schema_editor() as editor:
        editor.create_model(Reading)
    yield Reading
    with connection.schema_editor() as editor:
        editor.delete_model(Reading)


@pytest.mark.parametrize("on_conflict", ["", "ON CONFLICT DO NOTHING"])
@pytest.mark.parametrize("size", SIZES)
def test_arrays_are_stored_in_order_with_nan_as_null(reading, size, on_conflict):
    keys = np.arange(size)[::-1]
    columns = {
        "key": keys,
        "low": np.where(keys % 3, keys / 7, np.nan),
        "time": keys << 40,
        "ok": keys % 2 == 0,
        "high": np.where(keys % 5, -1e300, np.nan),
    }
    with transaction.atomic():
        assert db.insert_many(reading, columns, on_conflict) == size
    assert list(reading.objects.order_by("pk").values_list(*columns)) == [
        (key, key / 7 if key % 3 else None, key << 40, key % 2 == 0, -1e300 if key % 5 else None)
        for key in keys.tolist()
    ]


@pytest.mark.parametrize("size", SIZES[1:])
def test_only_rows_that_change_are_counted(reading, size):
    keys = np.arange(size)
    later = "ON CONFLICT (key) DO UPDATE SET time = excluded.time WHERE excluded.time > {}.time"
    later = later.format(reading._meta.db_table)
    with transaction.atomic():
        db.insert_many(reading, {"key": keys, "time": np.ones(size, int)}, later)
        assert db.insert_many(reading, {"key": keys, "time": keys}, later) == max(size - 2, 0)
    with pytest.raises(IntegrityError), transaction.atomic():
        db.insert_many(reading, {"key": keys})


@pytest.mark.parametrize("size", SIZES[1::2])
def test_lists_hold_whatever_their_fields_do(site, size):
    text, time = "it's \\N\t100% \n张", datetime(2020, 1, 2, 3, 4, 5, 6, UTC)
    jobs = [
        Job(id=UUID(int=n), title=text, report={text: [n]}, lease_until=time, created=time)
        for n in range(size)
    ]
    names = [field.attname for field in Job._meta.concrete_fields]
    with transaction.atomic():
        db.insert_many(Job, {name: [getattr(job, name) for job in jobs] for name in names})
    assert list(Job.objects.order_by("pk").values_list(*names)) == [
        tuple(getattr(job, name) for name in names) for job in jobs
    ]


def test_a_number_too_large_for_its_column_is_not_wrapped():
    with pytest.raises(OverflowError):
        binary_copy.encode(["integer"], [np.array([1 << 31])])
