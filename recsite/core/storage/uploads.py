"""Uploaded files, kept until their job ends, or a while longer if it awaits an answer."""

import os
import re
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile

from recsite.core.storage import stored_files

FOLDER = "uploads"


def save(upload: UploadedFile) -> str:
    # The name's end is kept, since some formats are known by it.
    label = re.sub(r"[^\w.-]+", "_", upload.name or "", flags=re.ASCII)[-100:].lstrip(".")
    name = f"{FOLDER}/{uuid.uuid4().hex}-{label or 'upload'}"
    try:
        with stored_files.local_path(name).open("wb") as file:
            file.writelines(upload.chunks())
            # After a power cut, the job must not find a part of the file and take it for all.
            file.flush()
            os.fsync(file.fileno())
        stored_files.share(name)
    except BaseException:
        stored_files.delete(name)
        raise
    stored_files.forget_copy(name)
    return name


@contextmanager
def opened(name: str, file_name: str) -> Iterator[Path]:
    """A local path to the upload, under the name that its sender gave it."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            # A file system takes 255 bytes, and a character may take four.
            is_usable = 0 < len(file_name.encode()) <= 255
            path = Path(folder) / (file_name if is_usable else name.partition("-")[2])
            path.symlink_to(stored_files.fetch(name))
            yield path
    finally:
        stored_files.forget_copy(name)
