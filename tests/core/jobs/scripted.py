"""A job that does whatever the test has put next in `script`."""

from datetime import timedelta

from django.utils import timezone

from recsite.core import jobs
from recsite.core.jobs import records
from recsite.core.models import Job

script = []


@jobs.job("tests.scripted", "Scripted {file}", domain="tests", if_cancelled="Its rows stay.")
def scripted(progress, **arguments):
    return script.pop(0)(progress, **arguments)


def failing(error):
    def fail(progress, **_):
        raise error

    return fail


def expire_leases():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    records.resend_overdue()
