from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.module_loading import autodiscover_modules


class CoreConfig(AppConfig):
    name = "recsite.core"
    verbose_name = "Site"

    def ready(self) -> None:
        autodiscover_modules("domain", "tasks")
        post_migrate.connect(create_counters, sender=self)


def create_counters(**_: Any) -> None:
    from recsite.core import domains
    from recsite.core.models import Counter

    counters = [Counter(domain=domain.name) for domain in domains.every()]
    Counter.objects.bulk_create(counters, ignore_conflicts=True)
