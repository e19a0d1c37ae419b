"""Links that are offered only to those who may follow them."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html

from recsite.core.admin.access import may_open

register = template.Library()


@register.simple_tag(takes_context=True)
def allowed_url(context: template.Context, route: str, *arguments: Any) -> str:
    """As `url`, but empty for a page that the viewer may not open."""
    url = reverse(route, args=arguments)
    return url if may_open(context["request"], url) else ""


@register.simple_tag(takes_context=True)
def link(context: template.Context, text: Any, route: str, *arguments: Any) -> str:
    """A link, or else the bare text."""
    if url := allowed_url(context, route, *arguments):
        return format_html('<a class="rs-link" href="{}">{}</a>', url, text)
    return format_html("{}", text)


@register.simple_tag(takes_context=True)
def button(
    context: template.Context, text: Any, route: str, *arguments: Any, quiet: bool = False
) -> str:
    """A link that looks like a button, or else nothing."""
    if url := allowed_url(context, route, *arguments):
        style = "rs-button rs-quiet" if quiet else "rs-button"
        return format_html('<a class="{}" href="{}">{}</a>', style, url, text)
    return ""
