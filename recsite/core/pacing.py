"""A build runs at a low priority, but the Postgres process that reads for it does not."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from recsite.core import database

REST_PER_SECOND_OF_WORK = 9


@contextmanager
def resting_afterwards() -> Iterator[None]:
    """Around each of a build's heavy queries. It rests only while this machine is overloaded."""
    start = time.monotonic()
    yield
    is_in_background = os.nice(0) > 0
    if database.is_postgres() and is_in_background and os.getloadavg()[0] > (os.cpu_count() or 1):
        time.sleep(REST_PER_SECOND_OF_WORK * (time.monotonic() - start))
