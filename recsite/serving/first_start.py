"""What a new site needs before it serves: an administrator, snapshots, and the demo's data."""

import secrets
from collections.abc import Callable

from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError

from recsite.core import changes, data_folder, domains, keys, rebuilds
from recsite.core.models import ApiKey
from recsite.core.work import Work

ADMIN_NAME = "admin"


def create_admin() -> str | None:
    """The password of a new first administrator, or None if there is one already."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    password = secrets.token_urlsafe(15)
    try:
        User.objects.create_superuser(ADMIN_NAME, password=password)
    except IntegrityError:
        return None
    return password


def build_first_snapshots(work: Work, say: Callable[[str], None]) -> None:
    """So that a new site answers at once. One that has data already is built by its workers."""
    for domain in domains.every():
        state = changes.state(domain.name)
        if state.newest_snapshot or (state.number and not settings.DEMO):
            continue
        say(f"First start: preparing {domain.name}…")
        if settings.DEMO:
            domain.create_demo(work)
        rebuilds.rebuild(domain, work)


def demo_key() -> str:
    """A key to the generated data, kept in the clear so that every start can print it."""
    path = data_folder.folder() / "demo-key"
    if not path.exists() or keys.check(path.read_text(), domain="") is None:
        data_folder.write_private(path, keys.create_key("Demo", ApiKey.Scope.WRITE))
    return path.read_text()
