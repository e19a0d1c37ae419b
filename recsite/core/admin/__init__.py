from recsite.core.admin import accounts, jobs, keys  # noqa: F401
