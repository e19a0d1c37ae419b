"""`manage.py`, with more jobs, which only take time."""

import os
import time

import django

from recsite.cli import main

os.environ["DJANGO_SETTINGS_MODULE"] = "recsite.settings"
django.setup()

from recsite.core import jobs  # noqa: E402


def pass_time(progress, seconds, number):
    progress.step(str(os.getpid()))
    time.sleep(seconds)
    return {"process": os.getpid()}


sleep = jobs.job("tests.sleep", "Sleep", queue=jobs.LONG, if_cancelled="Nothing.")(pass_time)
fetch = jobs.job("tests.fetch", "Fetch", queue=jobs.FETCH)(pass_time)

# The web server's processes import this module again.
if __name__ == "__main__":
    main()
