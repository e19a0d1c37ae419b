"""numba's cache on disk, made to follow all the code that a kernel is compiled from.

numba looks only at the kernel's own file, so it would go on serving a kernel after a function or
constant that the kernel imports had changed. It names its files after the function, so each
function gets a name that ends in a fingerprint of its module and of all that this imports.
"""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import xxhash

_IMPORT = re.compile(rb"^from ([\w.]+) import (\([^)]*|.*)|^import ([\w.]+)", re.MULTILINE)


def compile_cached(function: Any, reaching: str, **options: Any) -> Any:
    """`numba.njit`, with a cache that lasts while the module `reaching` and its imports do."""
    name, version = function.__qualname__, fingerprint(reaching)
    function.__qualname__ = f"{name}.{version}"
    # Only C would call through a cfunc wrapper, and each is another copy to optimise.
    options["no_cfunc_wrapper"] = True
    dispatcher = numba.njit(cache=True, **options)(function)
    stem = f"{Path(function.__code__.co_filename).stem}.{name}."
    for path in _files_in(dispatcher.stats.cache_path):
        if path.name.startswith(stem) and not path.name.startswith(stem + version):
            with suppress(OSError):
                path.unlink()
    return dispatcher


@cache
def fingerprint(module: str) -> str:
    packages = {module.partition(".")[0], __name__.partition(".")[0]}
    found, waiting = set(), {module}
    while waiting:
        found |= waiting
        imported = {name for each in waiting for name in _imported_by(each)}
        waiting = {name for name in imported if name.partition(".")[0] in packages} - found
    return xxhash.xxh64_hexdigest(b"".join(map(_source, sorted(found))))


def _imported_by(module: str) -> Iterator[str]:
    """Those of its top-level imports that are modules. All are loaded before its first function."""
    for package, names, plain in _IMPORT.findall(_source(module)):
        members = [package + b"." + name for name in re.findall(rb"\w+", names)]
        yield from filter(sys.modules.__contains__, map(bytes.decode, [package, plain, *members]))


@cache
def _source(module: str) -> bytes:
    file = getattr(sys.modules[module], "__file__", None)
    return Path(file).read_bytes() if file else b""


_files_in: Callable[[str], list[Path]] = cache(lambda folder: list(Path(folder).iterdir()))
