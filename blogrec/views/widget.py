"""Getting the widget onto a blog: the script, its tag, and the WordPress plugin."""

import io
import re
import zipfile
from functools import cache
from importlib.resources import files
from ipaddress import ip_address
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.html import escape
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import conditional_page, require_safe

from blogrec.models import Blog


@require_safe
@gzip_page
@conditional_page
def script(request: HttpRequest) -> HttpResponse:
    headers = {
        "Cache-Control": "public, max-age=3600",
        "Access-Control-Allow-Origin": "*",
        "Cross-Origin-Resource-Policy": "cross-origin",
    }
    return HttpResponse(_source(), "text/javascript; charset=utf-8", headers=headers)


@cache
def _source() -> bytes:
    """Without its lines of comment, which every reader would else download."""
    source = files("blogrec").joinpath("static/blogrec/widget.js").read_bytes()
    return re.sub(rb"(?m)^ *// .*\n", b"", source)


def script_url(request: HttpRequest) -> str:
    return f"{settings.PUBLIC_URL or request.build_absolute_uri('/')[:-1]}/widget.js"


def snippet(url: str, blog: Blog) -> str:
    return f'<script async src="{escape(url)}" data-blog="{escape(blog.public_id)}"></script>'


def warning_for(url: str) -> str:
    """Why readers' browsers would not load the script from this address, if they would not."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        is_local = not ip_address(host).is_global
    except ValueError:
        is_local = host == "localhost" or host.endswith(".localhost")
    if is_local:
        cause = "This is a loopback or private address, which your readers cannot reach."
    elif parts.scheme != "https":
        cause = "This address is plain http, and browsers will not load it into an https page."
    else:
        return ""
    return f"{cause} Set RECSITE_PUBLIC_URL to this site's public https address."


def wordpress_plugin(url: str, blog: Blog) -> bytes:
    # In hexadecimal, no id can end the PHP string.
    values = {"script": url, "blog": blog.public_id}
    pairs = ", ".join(
        f"'{name}' => hex2bin('{text.encode().hex()}')" for name, text in values.items()
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        plugin = files("blogrec").joinpath("wordpress/recsite.php").read_bytes()
        archive.writestr("recsite/recsite.php", plugin)
        archive.writestr("recsite/settings.php", f"<?php\nreturn [{pairs}];\n")
    return content.getvalue()
