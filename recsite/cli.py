"""The `recsite` command, which is also `manage.py`."""

import atexit
import gc
import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

OUR_PACKAGES = ("recsite", "recommender", "blogrec")


def main() -> None:
    # Loading libraries makes many objects and little garbage. Looking for it, then and again at
    # exit, would take a quarter of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # In the locale's own encoding, some titles could not be printed, nor an export read back.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    os.environ["DJANGO_SETTINGS_MODULE"] = "recsite.settings"
    # The demo has its own database, so it is chosen before the settings load.
    if sys.argv[1:2] == ["serve"] and "--demo" in sys.argv:
        os.environ["RECSITE_DEMO"] = "1"
    try:
        import recsite.settings  # noqa: F401

        if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
            print(_overview())
        else:
            execute_from_command_line()
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")


def _overview() -> str:
    """Django's own list buries our commands among dozens that no operator needs."""
    django.setup()
    ours = sorted(
        (app, name) for name, app in get_commands().items() if app.startswith(OUR_PACKAGES)
    )
    purposes = {name: load_command_class(app, name).help for app, name in ours}
    lines = [f"  {name:<21}{purpose}" for name, purpose in purposes.items() if purpose]
    ending = "COMMAND --help gives the options. `help --commands` lists Django's commands too."
    return "\n".join(["Commands:", *lines, "", ending])
