"""Publishing and opening snapshots: derived, immutable files that workers memory-map."""

import uuid
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet

from recsite.core.domains import Built, Domain
from recsite.core.models import Change, Counter, Snapshot
from recsite.core.progress import Progress
from recsite.core.storage import stored_files
lazy from recsite.core.snapshots import array_file
lazy from recsite.core.snapshots.array_file import DamagedFileError, Description, MappedArrays

FOLDER = "snapshots"
KEPT = 2


def newest_first(domain: str) -> QuerySet[Snapshot]:
    return Snapshot.objects.filter(domain=domain).order_by("-id")


def newest(domain: str) -> Snapshot | None:
    return newest_first(domain).first()


def files_in_use() -> set[str]:
    return set(Snapshot.objects.values_list("file", flat=True))


def publish(domain: Domain[Any], built: Built, position: int, progress: Progress) -> None:
    """Make this the domain's snapshot, unless a build of later data has outdated it.

    `position` is the log's position from before the data was read.
    """
    progress.step("Saving the snapshot")
    name = f"{FOLDER}/{domain.name}-{position}-{uuid.uuid4().hex[:12]}.arrays"
    try:
        description = array_file.write(stored_files.local_path(name), built.arrays)
        stored_files.share(name)
    except BaseException:
        stored_files.delete(name)
        raise
    snapshot = Snapshot(
        domain=domain.name,
        position=position,
        format_version=domain.format_version(),
        file=name,
        summary=built.summary,
        **description._asdict(),
    )
    for unwanted in _record(snapshot, progress):
        stored_files.delete(unwanted)


def open_arrays(snapshot: Snapshot) -> MappedArrays:
    """Raises OSError if the file is missing or damaged, and UnavailableError if out of reach."""
    expected = Description(snapshot.size, snapshot.checksum, snapshot.layout)
    try:
        return MappedArrays(stored_files.fetch(snapshot.file), expected)
    except DamagedFileError:
        stored_files.forget_copy(snapshot.file)
        return MappedArrays(stored_files.fetch(snapshot.file), expected)


@transaction.atomic
def _record(snapshot: Snapshot, progress: Progress) -> list[str]:
    """Add the row, drop the snapshots and changes that it outdates, and name their files."""
    counter = Counter.objects.select_for_update().get(domain=snapshot.domain)
    progress.confirm()
    if snapshot.position < counter.floor:
        return [snapshot.file]
    snapshot.save()

    log = Change.objects.filter(domain=snapshot.domain)
    # Once an import has entered the answers, no snapshot without it may serve again.
    last_import = log.filter(needs_rebuild=True, position__lte=snapshot.position).aggregate(
        last=Max("position", default=0)
    )["last"]
    every = list(newest_first(snapshot.domain))
    kept = [each for each in every if each.position >= last_import][:KEPT]
    dropped = [each for each in every if each not in kept]

    counter.newest_snapshot = snapshot.pk
    counter.floor = min(each.position for each in kept)
    counter.save(update_fields=["newest_snapshot", "floor"])
    log.filter(position__lte=counter.floor).delete()
    Snapshot.objects.filter(pk__in=[each.pk for each in dropped]).delete()
    return [each.file for each in dropped]
