import os
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from recsite.core.jobs import running
from recsite.core.models import Job

# Requests come first, but only just. They keep several threads busy, so on a machine that is never
# idle a build already gets a small share, and a lower priority would leave it waiting.
NICENESS = 1


class Command(BaseCommand):
    """The process that a worker starts for a long job. With no `help`, it is not listed."""

    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("job")
        parser.add_argument("attempt", type=int)

    def handle(self, *args: Any, **options: Any) -> None:
        os.nice(NICENESS)
        claim = Job.objects.filter(pk=options["job"], attempt=options["attempt"], finished=None)
        if job := claim.first():
            running.run_claimed(job)
