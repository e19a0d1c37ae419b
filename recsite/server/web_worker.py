"""Where each web worker process begins."""

import atexit
import gc
import logging
import os
from typing import Any

from django.db import connections
from django.urls import reverse

from recsite.server.supervisor import exit_with_parent


def start() -> Any:
    """Load all that a request could need. The worker takes connections once this returns."""
    exit_with_parent()
    # Granian's threads panic if they reach for the interpreter while it is being taken apart.
    atexit.register(os._exit, 0)
    # What loads here stays for good, so the collector need never look through it.
    gc.disable()
    from recsite.wsgi import application  # noqa: I001
    from recsite.core.snapshots import live

    reverse("schema")
    try:
        live.not_ready()
    except Exception:
        # The admin and the other recommenders can still serve.
        logging.getLogger(__name__).exception("Could not open the models")
    connections.close_all()
    gc.freeze()
    gc.enable()
    live.start_refresher()
    return application
