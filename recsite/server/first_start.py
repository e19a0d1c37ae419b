"""What a new site needs before it serves: an administrator, snapshots, and the demo's data."""

import logging
import os
import secrets
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import Error, IntegrityError, connections, transaction
from django.urls import reverse

from recsite.core import domains
from recsite.core.api import keys
from recsite.core.domains import Domain
from recsite.core.errors import UserError
from recsite.core.models import ApiKey
from recsite.core.progress import Progress
from recsite.core.snapshots import changes, live, rebuilds
from recsite.core.snapshots.overlay import open_newest
from recsite.core.storage import data_folder
from recsite.server.supervisor import POLL_SECONDS, Supervisor

logger = logging.getLogger(__name__)

ADMIN_NAME = "admin"
PASSWORD_FILE = "admin-password"
LOWER_PRIORITY = 5  # as `nice` counts


def first_sign_in(is_terminal: bool) -> str | None:
    """Create the first administrator if there is none, and say how to sign in.

    Only a terminal is shown the password, since any other output may be kept as a log.
    """
    path = data_folder.folder() / PASSWORD_FILE
    if not User.objects.filter(is_superuser=True).exists():
        password = secrets.token_urlsafe(15)
        # Another host may be doing the same.
        with suppress(IntegrityError), transaction.atomic():
            User.objects.create_superuser(ADMIN_NAME, password=password)
            if is_terminal:
                return f"{ADMIN_NAME}, password {password} (shown only now)"
            data_folder.write_private(path, password + "\n")
    elif path.exists() and not _is_password(path.read_text().strip()):
        path.unlink(missing_ok=True)
    return f"{ADMIN_NAME}, with the password in {path}" if path.exists() else None


def _is_password(text: str) -> bool:
    admin = User.objects.filter(username=ADMIN_NAME).first()
    return admin is not None and admin.check_password(text)


def prepare_used(supervisor: Supervisor, say: Callable[[str], None]) -> None:
    """Load what web workers will need, and build each recommender that has data and no snapshot.

    What is loaded before the workers are forked takes its time and memory only once.
    """
    used = domains.every() if settings.DEMO else [it for it in live.answering() if it.has_data()]
    unbuilt = [domain for domain in used if not changes.state(domain.name).newest_snapshot]
    connections.close_all()
    if unbuilt:
        say("Preparing the site. This takes longer the first time, when its kernels are compiled.")

    def start(step: Callable[[Domain[Any]], None], domain: Domain[Any], niceness: int) -> None:
        supervisor.add("first build", partial(_run_step, step, domain, niceness), runs_once=True)

    for domain in used:
        domain.load_libraries()
        if domain in unbuilt:
            start(_compile_ahead, domain, LOWER_PRIORITY - 1)
    import_module("recsite.wsgi")
    reverse("schema")
    for place, domain in enumerate(unbuilt):
        # The first takes longest. With an equal share of the cores, it would finish alone.
        start(_build, domain, LOWER_PRIORITY if place else 0)
    supervisor.run(until=lambda: not supervisor.children)
    if supervisor.failures and not supervisor.stopping:
        raise UserError("The site could not be prepared. The cause is above.")


def _run_step(step: Callable[[Domain[Any]], None], domain: Domain[Any], niceness: int) -> None:
    os.nice(niceness)
    try:
        step(domain)
    except (UserError, OSError) as error:
        sys.exit(str(error))


def _build(domain: Domain[Any]) -> None:
    if settings.DEMO:
        domain.create_demo(Progress())
    rebuilds.rebuild(domain.name, Progress())
    # Opening the model compiles the kernels that answer, once for all workers.
    with live.serving(domain.name):
        pass


def _compile_ahead(domain: Domain[Any]) -> None:
    with live.preparing(domain.name):
        domain.compile_ahead()


def prepare_unused(is_site_up: Callable[[], bool]) -> None:
    """Give each recommender with no data an empty snapshot, and compile its kernels to disk.

    This has a process of its own, which runs beside the site and then gives its memory back.
    So the start does not wait for the compiler, and nor does the recommender's first data.
    """
    unused = [each.name for each in live.answering() if not each.has_data()]
    locks = {domain: ExitStack() for domain in unused}
    for domain, lock in locks.items():
        lock.enter_context(live.preparing(domain))
    while not is_site_up():
        time.sleep(POLL_SECONDS)
    for domain, lock in locks.items():
        with lock:
            try:
                live.ensure_built(domain, Progress())
                if opened := open_newest(domains.named(domain)):
                    opened.domain.warm_up(opened.model)
            except (UserError, OSError, Error) as error:
                logger.warning("Could not prepare %s: %s", domain, error)


def demo_key() -> str:
    """A key to the generated data, kept in the clear so that every start can print it."""
    path = data_folder.folder() / "demo-key"
    if not path.exists() or keys.check(path.read_text(), domain="") is None:
        data_folder.write_private(path, keys.create_key("Demo", ApiKey.Scope.WRITE))
    return path.read_text()
