"""What a new site needs before it serves: an administrator, snapshots, and the demo's data."""

import multiprocessing
import os
import secrets
import sys
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, connections

from recsite.core import domains
from recsite.core.api import keys
from recsite.core.domains import Domain
from recsite.core.errors import UserError
from recsite.core.models import ApiKey
from recsite.core.progress import Progress
from recsite.core.snapshots import changes, live, rebuilds
from recsite.core.storage import data_folder
from recsite.server.supervisor import exit_with_parent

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


def build_first_snapshots(say: Callable[[str], None]) -> None:
    """Build each recommender that has never had a snapshot, so that the site answers at once.

    Each build has a process of its own, since forking is not safe after one has used threads.
    """
    builders = [
        multiprocessing.get_context("fork").Process(target=_build, args=[domain], daemon=True)
        for domain in domains.every()
        if not changes.state(domain.name).newest_snapshot
    ]
    if builders:
        say("Preparing the site. This takes longer the first time, when its kernels are compiled.")
    connections.close_all()
    for builder in builders:
        builder.start()
    for builder in builders:
        builder.join()
    if any(builder.exitcode for builder in builders):
        raise UserError("The site could not be prepared. The cause is above.")


def _build(domain: Domain[Any]) -> None:
    os.setpgid(0, 0)
    exit_with_parent()
    try:
        if settings.DEMO:
            domain.create_demo(Progress())
        rebuilds.rebuild(domain.name, Progress())
        # Opening the model compiles the kernels that answer, once for all workers.
        with live.serving(domain.name):
            pass
    except (UserError, OSError) as error:
        sys.exit(str(error))


def demo_key() -> str:
    """A key to the generated data, kept in the clear so that every start can print it."""
    path = data_folder.folder() / "demo-key"
    if not path.exists() or keys.check(path.read_text(), domain="") is None:
        data_folder.write_private(path, keys.create_key("Demo", ApiKey.Scope.WRITE))
    return path.read_text()
