import math
import re

from django import template

from recommender.services.constants import in_words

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
def without_scheme(service: object) -> str:
    return re.sub(r"^https?://|/$", "", str(service))
