"""Predicting and recommending from the live model."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from recommender.services.constants import RESPONSE_TIME, SERVICES, in_words
from recommender.services.models import Caller, Service
from recommender.services.operations import geoip
from recommender.services.operations.catalogue import NoSuchError
from recommender.services.serving.locations import Location
from recommender.services.serving.results import Prediction, Recommendation
from recsite.core.errors import NotFoundError, UserError
from recsite.core.snapshots import live
from recsite.core.snapshots.changes import LogState
lazy from recommender.services.serving.predictor import Predictor
lazy from recommender.services.serving.profiles import CallerProfile

WHO = ("user", "ip", "asn", "country")
CATEGORIES_SUGGESTED = 5


class Who(NamedTuple):
    """A caller by id, or by where they are. Given both, the place serves if the id is unknown."""

    user: str | None
    location: Location

    @classmethod
    def take_from(cls, options: dict[str, Any]) -> Who:
        user, ip, asn, country = (options.pop(name, None) for name in WHO)
        who = cls(user or None, Location(ip or "", asn, country or ""))
        if who == (None, Location()):
            raise UserError("Say who is calling: give a user, ip, asn or country.")
        return who


class Batch(NamedTuple):
    predictions: list[Prediction]
    unknown_callers: int
    unknown_services: int


def recommend(who: Who, state: LogState | None = None, **options: Any) -> list[Recommendation]:
    """The options are those of `Predictor.recommend`."""
    with live.serving(SERVICES, state) as predictor:
        profile = _profile(predictor, who)
        if (category := options.get("category")) is not None:
            _require_category(predictor, category)
        return predictor.recommend(profile, **options)


def predict(
    who: Who, service: str, metric: str, method: str, state: LogState | None = None
) -> Prediction:
    with live.serving(SERVICES, state) as predictor:
        profile = _profile(predictor, who)
        if service not in predictor.services.indices:
            raise NoSuchError(Service, service)
        if metric != RESPONSE_TIME:
            _require_measurements(predictor, metric)
        [answer] = predictor.predict(profile, [service], metric, method)
        if answer.basis == "none":
            _require_measurements(predictor, metric)
        return answer


def predict_pairs(pairs: Sequence[tuple[str, str]], metric: str, method: str) -> Batch:
    """A prediction for every pair, in order. An unknown caller is taken to be anywhere."""
    rows_of = defaultdict(list)
    for row, (caller, _) in enumerate(pairs):
        rows_of[caller].append(row)
    answers: dict[int, Prediction] = {}
    unknown_callers = 0
    with live.serving(SERVICES) as predictor:
        _require_measurements(predictor, metric)
        for caller, rows in rows_of.items():
            if (profile := predictor.caller(caller)) is None:
                profile, unknown_callers = predictor.stranger(Location()), unknown_callers + 1
            services = [pairs[row][1] for row in rows]
            answers.update(
                zip(rows, predictor.predict(profile, services, metric, method), strict=True)
            )
        unknown_services = {service for _, service in pairs} - predictor.services.indices.keys()
    predictions = [answers[row] for row in range(len(pairs))]
    return Batch(predictions, unknown_callers, len(unknown_services))


def what_is_used(who: Who) -> str:
    """Whom or where a ranking is for, and what was given but did not count."""
    if known := Caller.objects.filter(public_id=who.user).first():
        place = geoip.completed(known.location).in_words()
        where = f"from {place}" if place else "whose place is unknown"
        used = f"Ranked for the caller {who.user}, {where}."
        if who.location == Location():
            return used
        return f"{used} {who.location.in_words()} was not used: a place serves only a new caller."
    with live.serving(SERVICES) as predictor:
        place = _completed(predictor, who.location).in_words()
    unknown = f"There is no caller {who.user}. " if who.user else ""
    return f"{unknown}Ranked for a new caller from {place}."


def _profile(predictor: Predictor, who: Who) -> CallerProfile:
    if who.user is not None:
        if profile := predictor.caller(who.user):
            return profile
        if who.location == Location():
            raise NoSuchError(Caller, who.user, " For a new one, give an ip, asn or country.")
    return predictor.stranger(_completed(predictor, who.location))


def _completed(predictor: Predictor, location: Location) -> Location:
    # A known caller on the same network is a better guide than the registries.
    has_neighbour = predictor.dataset.callers.knows_network(location)
    return geoip.completed(location, use_registries=not has_neighbour)


def _require_category(predictor: Predictor, category: str) -> None:
    categories = predictor.services.categories()
    if category.casefold() not in categories:
        known = ", ".join(map(repr, islice(filter(None, categories), CATEGORIES_SUGGESTED)))
        advice = f"Some have {known}." if known else "Give them one when you import them."
        raise NotFoundError(f"No service has the category {category!r}. {advice}")


def _require_measurements(predictor: Predictor, metric: str) -> None:
    if not predictor.has_measurements(metric):
        raise NotFoundError(f"No {in_words(metric)} has been measured yet.")
