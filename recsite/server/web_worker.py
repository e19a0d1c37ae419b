"""Where each web worker process begins."""

import gc
import logging
from typing import Any

from django.db import connections

from recsite.core.snapshots import live
from recsite.server.supervisor import exit_with_parent
lazy from recsite.wsgi import application

# Python's default. With that of the commands, each collection would stall requests for 50 ms.
GC_THRESHOLD = 2_000


def start() -> Any:
    """Open the models. The worker takes connections once this returns."""
    exit_with_parent()
    try:
        live.not_ready()
    except Exception:
        # The admin and the other recommenders can still serve.
        logging.getLogger(__name__).exception("Could not open the models")
    connections.close_all()
    # What has loaded stays for good, so the collector need never look through it.
    gc.freeze()
    gc.set_threshold(GC_THRESHOLD)
    live.start_refresher()
    return application
