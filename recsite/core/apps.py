from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate
from django.utils.module_loading import autodiscover_modules


class CoreConfig(AppConfig):
    name = "recsite.core"
    verbose_name = "Site"

    def ready(self) -> None:
        autodiscover_modules("domain", "tasks")
        post_migrate.connect(create_counters, sender=self)
        connection_created.connect(turn_off_jit)


def turn_off_jit(connection: Any, **_: Any) -> None:
    """Postgres overrates look-ups in large tables, and is far slower to compile than run them."""
    if connection.vendor == "postgresql":
        with connection.wrap_database_errors:
            connection.connection.execute("SET jit = off")


def create_counters(**_: Any) -> None:
    from recsite.core import domains
    from recsite.core.models import Counter

    counters = [Counter(domain=domain.name) for domain in domains.every()]
    Counter.objects.bulk_create(counters, ignore_conflicts=True)
