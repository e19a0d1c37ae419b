"""The names of `recsite.core.db`, for modules that still import them from here."""

from recsite.core.db import *  # noqa: F403
from recsite.core.db.schema import migrate  # noqa: F401
