"""The data folder, which only its owner may read."""

from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured


def folder(name: str = "") -> Path:
    """The data folder, or a folder in it, created if need be."""
    try:
        for path in (settings.DATA_ROOT, settings.DATA_DIR, settings.DATA_DIR / name):
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if path.stat().st_mode & 0o077:
                path.chmod(0o700)
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot use {path} for data ({error.strerror}). Choose another in RECSITE_DATA_DIR."
        ) from None
    return path


def write_private(path: Path, text: str) -> None:
    draft = path.with_suffix(".draft")
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.replace(path)
