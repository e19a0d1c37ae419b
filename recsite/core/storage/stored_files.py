"""Snapshots and uploads: files in the data folder, and in shared storage if there is any."""

import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone
lazy from boto3.exceptions import Boto3Error
lazy from botocore.exceptions import BotoCoreError, ClientError

from recsite.core import limits
from recsite.core.errors import UnavailableError
from recsite.core.storage import data_folder, locks

# A file is written before the row that names it, so a young stray may yet be claimed.
STRAY_AGE = timedelta(minutes=30)

# With shared storage, this is an `s3.ImpatientS3Storage`.
_shared: Any = default_storage


def local_path(name: str) -> Path:
    folder, file = name.split("/")
    return data_folder.folder(folder) / file


def share(name: str) -> None:
    """Make a file that was written at its local path available to every host."""
    if settings.SHARED_STORAGE:
        with _reaching_storage(), local_path(name).open("rb") as file:
            _shared.save(name, File(file))


def fetch(name: str) -> Path:
    """The local path of a file, which is downloaded once for all of this host's workers."""
    path = local_path(name)
    if settings.SHARED_STORAGE and not path.exists():
        with locks.file_lock("download", limits.LONG_LOCK_WAIT_SECONDS):
            if not path.exists():
                _download(name, path)
    return path


def exists(name: str) -> bool:
    with _reaching_storage():
        return default_storage.exists(name)


def forget_copy(name: str) -> None:
    """Drop this host's copy of a shared file, so that it is fetched again."""
    if settings.SHARED_STORAGE:
        local_path(name).unlink(missing_ok=True)


def delete(name: str) -> None:
    """Delete a file if that is possible now. Otherwise it goes with the strays."""
    local_path(name).unlink(missing_ok=True)
    with suppress(UnavailableError), _reaching_storage():
        default_storage.delete(name)


def delete_local_strays(folder: str, wanted: Collection[str]) -> None:
    written_before = (timezone.now() - STRAY_AGE).timestamp()
    for path in data_folder.folder(folder).iterdir():
        with suppress(FileNotFoundError):
            if f"{folder}/{path.name}" not in wanted and path.stat().st_mtime < written_before:
                path.unlink()


def delete_shared_strays(folder: str, wanted: Collection[str]) -> None:
    if not settings.SHARED_STORAGE:
        return
    cutoff = timezone.now() - STRAY_AGE
    with _reaching_storage():
        for name in _shared.written_before(folder, cutoff):
            if name not in wanted:
                _shared.delete(name)
        _shared.abort_unfinished(folder, idle_since=cutoff)


def _download(name: str, path: Path) -> None:
    draft = path.with_name(f"{uuid.uuid4().hex}.draft")
    try:
        with _reaching_storage(), draft.open("wb") as copy:
            _shared.download(name, copy)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _reaching_storage() -> Iterator[None]:
    if not settings.SHARED_STORAGE:
        yield
        return
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise UnavailableError(f"The shared storage is not available: {error}") from error
