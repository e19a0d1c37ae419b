from typing import Any

from django.core.management.base import CommandParser

from recsite.core.api import keys
from recsite.core.management.base import SiteCommand
from recsite.core.models import ApiKey
from recsite.core.progress import Progress


class Command(SiteCommand):
    help = "Create an API key and print it. It cannot be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="what the key is for")
        parser.add_argument(
            "--scope",
            required=True,
            choices=ApiKey.Scope.values,
            help="write includes read; probe has only what the probe command needs",
        )

    def run(self, progress: Progress, **options: Any) -> None:
        self.stdout.write(keys.create_key(options["name"], options["scope"]))
