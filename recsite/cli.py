"""The `recsite` command, which is also `manage.py`."""

import atexit
import gc
import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    # Loading libraries makes many objects and little garbage. Looking for it, then and again at
    # exit, would take a quarter of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    os.environ["DJANGO_SETTINGS_MODULE"] = "recsite.settings"
    # The demo has its own database, so it is chosen before the settings load.
    if sys.argv[1:2] == ["serve"] and "--demo" in sys.argv:
        os.environ["RECSITE_DEMO"] = "1"
    try:
        import recsite.settings  # noqa: F401

        execute_from_command_line()
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")
