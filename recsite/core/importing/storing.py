"""What importers share once a file has been read."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from itertools import batched

from django.db import transaction

from recsite.core import db
from recsite.core.importing.sources import SourceFile
from recsite.core.models import ImportedFile

RECORDS_PER_REHEARSAL = 2_000


def first_imported(file: SourceFile) -> datetime:
    """When this content was first imported. Undated rows take that time, so repeats are safe."""
    return first_seen(file.digest())


def first_seen(digest: str) -> datetime:
    """The same for any content, by its SHA-256."""
    return ImportedFile.objects.get_or_create(digest=digest)[0].first_imported


@contextmanager
def rehearsal() -> Iterator[None]:
    """Writes that are undone, so that a dry run counts by the very rules that store.

    Other writers wait meanwhile, so a large import is rehearsed a part at a time.
    """
    db.let_writers_pass()
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def store_records[Record](
    store: Callable[[Mapping[str, Record]], int], records: Mapping[str, Record], dry_run: bool
) -> int:
    """How many of the records `store` changes, or would change."""
    if not dry_run:
        return store(records)
    changed = 0
    for part in map(dict, batched(records.items(), RECORDS_PER_REHEARSAL, strict=False)):
        with rehearsal():
            changed += store(part)
    return changed
