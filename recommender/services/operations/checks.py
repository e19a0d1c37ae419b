"""The site's own checks of the services in public categories. They are not measurements."""

from collections.abc import Callable, Sequence
from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from recommender.services import limits
from recommender.services.constants import FAILURES_TO_FALL, ROUTING, SERVICES, SUCCESSES_TO_RISE
from recommender.services.models import Check, CheckStatus, Service
from recommender.services.operations import categories, routing_table
from recommender.services.operations.check_requests import Outcome, Target, check_all
from recommender.services.operations.routing_table import Member
from recsite.core.snapshots import changes

State = CheckStatus.State
Checker = Callable[[Sequence[Target]], list[Outcome]]


def over_the_network(targets: Sequence[Target]) -> list[Outcome]:
    return check_all(targets, settings.FETCH_ALLOW)


def run(checker: Checker = over_the_network) -> None:
    """One round. Its checks share one time, so services that fail together rank as equals."""
    now, check_paths = timezone.now(), categories.public()
    # Any probe can add a drained service, and we call only addresses that the owner has let in.
    due = [
        (member, Target(member.url.to_check(path), bool(path)))
        for member in routing_table.members(list(check_paths))
        if member.url and (member.service.enabled or member.status)
        for path in [check_paths[member.category]]
    ]
    if due:
        outcomes = checker([target for _, target in due])
        record([member for member, _ in due], outcomes, now)
    expired = Check.objects.filter(time__lt=(now - limits.CHECKS_KEPT).timestamp())
    if expired.exists():
        expired.delete()


def record(members: Sequence[Member], outcomes: Sequence[Outcome], now: datetime) -> None:
    statuses, history, rerouted = [], [], []
    for (service, url, status), outcome in zip(members, outcomes, strict=True):
        assert url
        status = status or CheckStatus(service=service, url=url.beneath(), since=now)
        was_down = status.state == State.DOWN
        _advance(status, outcome, now)
        statuses.append(status)
        # While all are down, traffic follows the latest good check.
        if was_down != (status.state == State.DOWN) or (was_down and outcome.ok):
            rerouted.append(service.public_id)
        if outcome.ok is not None:
            history.append(Check(service=service, time=now.timestamp(), seconds=outcome.seconds))
    # A round that changes no answer stays out of the log, where it would start a compaction.
    with changes.writing(SERVICES) if rerouted else transaction.atomic() as entry:
        checked = Service.objects.filter(pk__in=[each.pk for each in statuses])
        remaining = set(checked.select_for_update().values_list("pk", flat=True))
        CheckStatus.objects.bulk_create(
            [each for each in statuses if each.pk in remaining],
            update_conflicts=True,
            unique_fields=["service"],
            update_fields=["url", "state", "since", "streak", "checked", "last_good", "detail"],
        )
        Check.objects.bulk_create([each for each in history if each.service.pk in remaining])
        if entry:
            entry.touch(ROUTING, rerouted)


def _advance(status: CheckStatus, outcome: Outcome, now: datetime) -> None:
    state = status.state
    if outcome.ok is None:
        state, status.streak = State.NOT_CHECKED, 0
    elif outcome.ok:
        status.streak, status.last_good = min(max(status.streak, 0) + 1, SUCCESSES_TO_RISE), now
        if state != State.DOWN or status.streak == SUCCESSES_TO_RISE:
            state = State.UP
    else:
        status.streak = max(min(status.streak, 0) - 1, -FAILURES_TO_FALL)
        if status.streak == -FAILURES_TO_FALL:
            state = State.DOWN
    if state != status.state:
        status.state, status.since = state, now
    status.checked, status.detail = now, outcome.detail[: limits.CHECK_DETAIL_LENGTH]
