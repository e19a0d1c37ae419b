"""Generated checks, since the demo's mirrors do not exist and it makes no outside calls."""

import random
import time
from collections.abc import Sequence
from datetime import timedelta
from urllib.parse import urlsplit

from django.utils import timezone

from recommender.services import limits
from recommender.services.operations import checks, routing_table
from recommender.services.operations.check_requests import Outcome, Target

DOMAIN = ".demo.example"
UNRELIABLE_HOST = f"mirror-sydney{DOMAIN}"
DOWN_SECONDS, CYCLE_SECONDS = 120, 600
ROUNDS_OF_HISTORY = 120


def generated(targets: Sequence[Target]) -> list[Outcome]:
    return [_outcome(target.url, time.time()) for target in targets]


def create_history(category: str) -> None:
    now = timezone.now()
    for ago in range(ROUNDS_OF_HISTORY, 0, -1):
        then = now - ago * timedelta(seconds=limits.CHECK_EVERY_SECONDS)
        members = routing_table.members([category])
        outcomes = [_outcome(each.service.address, then.timestamp()) for each in members]
        checks.record(members, outcomes, then)


def _outcome(url: str, now: float) -> Outcome:
    host = urlsplit(url).hostname or ""
    if not host.endswith(DOMAIN):
        return Outcome(None, detail="The demo makes no outside calls.")
    if host == UNRELIABLE_HOST and now % CYCLE_SECONDS < DOWN_SECONDS:
        return Outcome(False, detail="Connection refused")
    return Outcome(True, random.Random(host).uniform(0.02, 0.3) * random.lognormvariate(0, 0.08))
