"""Where each web worker process begins."""

import gc
from contextlib import suppress
from typing import Any

from django.db import Error as DatabaseFailure
from django.db import connections
from django.urls import reverse

from recsite.serving.supervisor import exit_with_parent


def start() -> Any:
    """Load all that a request could need. The worker takes connections once this returns."""
    exit_with_parent()
    # What loads here stays for good, so the collector need never look through it.
    gc.disable()
    from recsite.wsgi import application  # noqa: I001
    from recsite.core import live

    reverse("schema")
    with suppress(DatabaseFailure):
        live.not_ready()
    connections.close_all()
    gc.freeze()
    gc.enable()
    live.start_keeper()
    return application
