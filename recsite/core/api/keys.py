"""API keys. Only a hash is stored; a key is too random to need a slow one."""

import hashlib
import secrets

from django.db.models import QuerySet
from django.utils import timezone

from recsite.core import db, limits
from recsite.core.errors import UserError
from recsite.core.models import ApiKey
from recsite.core.snapshots import changes
from recsite.core.snapshots.changes import LogState

SHOWN_CHARACTERS = 9

_CHECK = (
    f"SELECT scope, {changes.STATE_COLUMNS} FROM core_apikey LEFT JOIN core_counter"
    " ON domain = %s WHERE digest = %s AND revoked IS NULL"
)


def create_key(name: str, scope: str) -> str:
    """Make a key and return it. It cannot be read again."""
    if not 0 < len(name.strip()) <= limits.KEY_NAME_LENGTH or not name.isprintable():
        raise UserError(f"A key's name takes 1 to {limits.KEY_NAME_LENGTH} printable characters.")
    key = f"rs_{secrets.token_urlsafe(32)}"
    ApiKey.objects.create(
        name=name.strip(), scope=scope, prefix=key[:SHOWN_CHARACTERS], digest=_digest(key)
    )
    return key


def row_of(key: str) -> ApiKey:
    return ApiKey.objects.get(digest=_digest(key))


def revoke(keys: QuerySet[ApiKey]) -> int:
    return keys.filter(revoked=None).update(revoked=timezone.now())


def check(key: str, domain: str = "") -> tuple[str, LogState] | None:
    """A live key's scope, with the domain's state: one statement is all that a read needs."""
    rows = db.fetch_prepared(_CHECK, [domain, _digest(key)])
    return (rows[0][0], changes.state_from(*rows[0][1:])) if rows else None


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
