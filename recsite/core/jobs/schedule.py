"""Checks that beat runs every few seconds. Each only looks, and enqueues what is due."""

import logging
from collections.abc import Callable

from django.db import close_old_connections

logger = logging.getLogger(__name__)

Check = Callable[[], None]

_checks: list[Check] = []


def on_tick(check: Check) -> Check:
    _checks.append(check)
    return check


def run_due() -> None:
    for check in _checks:
        try:
            check()
        except Exception:
            logger.exception("The periodic check %s failed", check.__name__)
            close_old_connections()
