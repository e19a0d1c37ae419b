"""The files at a path that a user names: one file, a folder or a zip, any of them gzipped."""

import gzip
import hashlib
import io
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from recsite.core import limits
from recsite.core.errors import TooLargeError, UserError

GZIP_MAGIC = b"\x1f\x8b"
ZIP_MAGIC = b"PK\x03\x04"
UNPACKING_ERRORS = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)


@dataclass(frozen=True)
class SourceFile:
    """`path` is relative to the folder or zip, and has no `.gz`. `size` is before gunzipping."""

    path: PurePosixPath
    size: int
    opener: Callable[[], IO[bytes]]
    # What it takes up where it is stored, which bounds what it may unpack to.
    packed_size: int

    @property
    def name(self) -> str:
        return self.path.name

    @contextmanager
    def open(self, on_read: Callable[[int], None] | None = None) -> Iterator[IO[bytes]]:
        """The unpacked bytes. `on_read` is told how many of `size` each read has used."""
        with ExitStack() as stack:
            try:
                stored = stack.enter_context(self.opener())
            except OSError as error:
                raise UserError(f"Cannot read {self.name}: {error.strerror}.") from None
            except (RuntimeError, *UNPACKING_ERRORS) as error:
                raise UserError(f"Cannot unpack {self.name}: {error}.") from None
            packed = _Metered(stored, self, on_read)
            stream = io.BufferedReader(packed)
            if stream.peek(2).startswith(GZIP_MAGIC):
                unpacked = _Metered(gzip.GzipFile(fileobj=stream), self, source=packed)
                stream = io.BufferedReader(unpacked)
            yield stream

    def read(self, limit: int) -> bytes:
        with self.open() as stream:
            content = stream.read(limit + 1)
        if len(content) > limit:
            raise TooLargeError(f"{self.name} is larger than {limit // limits.MB:,} MB.")
        return content

    def digest(self) -> str:
        with self.open() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


@contextmanager
def open_source(path: Path) -> Iterator[list[SourceFile]]:
    """The files in a folder or zip, in order and without hidden ones, or else the file itself."""
    with ExitStack() as stack:
        try:
            files = _list_files(path, stack)
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}.") from None
        except (NotImplementedError, UnicodeDecodeError, *UNPACKING_ERRORS) as error:
            raise UserError(f"{path.name} is a damaged zip: {error}.") from None
        if not files:
            raise UserError(f"{path.name} holds no files.")
        if len(files) > limits.FILES_PER_SOURCE:
            raise TooLargeError(f"{path.name} holds over {limits.FILES_PER_SOURCE:,} files.")
        yield sorted(files, key=lambda file: file.path)


@contextmanager
def open_one(path: Path) -> Iterator[SourceFile]:
    """A source that must be a single file, which may be alone in a zip."""
    with open_source(path) as files:
        if len(files) > 1:
            raise UserError(f"{path.name} holds {len(files)} files. Name one of them.")
        yield files[0]


def _list_files(path: Path, stack: ExitStack) -> list[SourceFile]:
    if path.is_dir():
        inside = (each.relative_to(path) for each in path.rglob("*") if each.is_file())
        return [
            _on_disk(path / each, each.as_posix()) for each in inside if not _is_hidden(each.parts)
        ]
    name = path.name
    if not path.is_file():
        # A pipe can be read once, and importers read a file several times.
        copy = stack.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
        with path.open("rb") as pipe:
            shutil.copyfileobj(pipe, copy)
        copy.flush()
        path = Path(copy.name)
    with path.open("rb") as file:
        is_zip = file.read(4) == ZIP_MAGIC
    if not is_zip:
        return [_on_disk(path, name)]
    archive = stack.enter_context(zipfile.ZipFile(path))
    members = archive.infolist()
    _check_unpacked_size(name, sum(each.file_size for each in members), path.stat().st_size)
    # A workbook is a zip too.
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return [_on_disk(path, name)]
    return [
        SourceFile(
            _plain(each.filename), each.file_size, partial(archive.open, each), each.compress_size
        )
        for each in members
        if not each.is_dir() and not _is_hidden(PurePosixPath(each.filename).parts)
    ]


def _on_disk(path: Path, name: str) -> SourceFile:
    size = path.stat().st_size
    return SourceFile(_plain(name), size, lambda: path.open("rb"), size)


def _plain(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/").removesuffix(".gz"))


def _is_hidden(parts: tuple[str, ...]) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in parts)


def most_unpacked(packed: int) -> int:
    return max(limits.UNPACKED_BYTES_ALWAYS_ALLOWED, packed * limits.COMPRESSION_RATIO)


def _check_unpacked_size(name: str, unpacked: int, packed: int) -> None:
    if unpacked > most_unpacked(packed):
        raise TooLargeError(
            f"{name} unpacks to over {limits.COMPRESSION_RATIO} times its size, as real data does"
            " not. If it is genuine, unpack it first."
        )


class _Metered(io.RawIOBase):
    """Counts what is read, refuses a bomb, and turns unpacking failures into messages."""

    def __init__(
        self,
        stream: Any,
        file: SourceFile,
        on_read: Callable[[int], None] | None = None,
        source: _Metered | None = None,
    ) -> None:
        self._stream, self._file, self._on_read, self._source = stream, file, on_read, source
        self._total = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._stream.readinto(memoryview(buffer)[: 4 * limits.MB])
        except UNPACKING_ERRORS as error:
            raise UserError(f"{self._file.name} is damaged or cut short: {error}.") from None
        self._total += count
        if self._source:
            # Judged by what has been unpacked so far, so that a large bomb is refused as soon.
            used = min(self._source._total, self._file.packed_size)
            _check_unpacked_size(self._file.name, self._total, used)
        if self._on_read:
            self._on_read(count)
        return count
