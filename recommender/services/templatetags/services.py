import math
import re
from datetime import datetime, timedelta

from django import template
from django.utils.timesince import timesince
from django.utils.timezone import now

from recommender.services.constants import in_words
from recommender.services.serving.locations import country_name

register = template.Library()
register.filter("in_words", in_words)


@register.filter
def figure(value: float | None) -> str:
    """Three significant digits, or every digit of a larger number."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}" if value else ""


@register.filter
def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.3g}%"


@register.filter
def timesince_briefly(time: datetime) -> str:
    """Django's `timesince` gives "0 minutes" for a failure that has just begun."""
    return "under a minute" if now() - time < timedelta(minutes=1) else timesince(time, depth=1)


@register.filter
def place_names(places: list[str]) -> str:
    return ", ".join(country_name(place) or place for place in places)


@register.filter
def without_scheme(service: object) -> str:
    return re.sub(r"^https?://|/$", "", str(service))
