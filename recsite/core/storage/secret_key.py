"""The key that signs sessions, for a site whose operator has given none."""

import secrets
from functools import cache

from recsite.core.storage import data_folder
lazy from recsite.core.storage import locks


@cache
def generated_secret() -> str:
    path = data_folder.folder() / "secret-key"
    with locks.file_lock("secret-key"):
        if not path.exists():
            data_folder.write_private(path, secrets.token_urlsafe(50))
    return path.read_text().strip()
