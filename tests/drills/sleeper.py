"""`manage.py`, with one more job, which only takes time."""

import os
import time

import django

from recsite.cli import main

os.environ["DJANGO_SETTINGS_MODULE"] = "recsite.settings"
django.setup()

from recsite.core import jobs  # noqa: E402


@jobs.job("tests.sleep", "Sleep", queue=jobs.LONG)
def sleep(progress, seconds, number):
    time.sleep(seconds)
    return {}


main()
