"""Ghost's export file and the replies of its Content API."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo

from blogrec.importing.formats import ghost_editor
from blogrec.importing.formats.dates import read_date, with_zone
from blogrec.importing.formats.records import (
    NEEDS_SITE_URL,
    Entry,
    Listing,
    PrivateBlogError,
    dig,
    dig_list,
    dig_text,
)
from blogrec.serving import source_ids
from recsite.core.errors import UserError

API = "Ghost Content API"
# A part of a public post that only members see. The API leaves it out, but an export has it.
_GATED = re.compile(
    r"<!--kg-gated-block:begin [^>]{0,200}nonMember:false.*?(<!--kg-gated-block:end-->|\Z)",
    re.DOTALL,
)


def find_export(document: Any) -> Any:
    """The export in parsed JSON, with or without its `db` wrapper, or else None."""
    export = dig(document, "db", 0) or document
    return export if dig(export, "data", "posts") is not None else None


def read_export(export: Any, site_url: str) -> Listing:
    tables = export["data"]
    settings = {
        dig_text(row, "key"): dig_text(row, "value") for row in dig_list(tables, "settings")
    }
    if settings.get("is_private", settings.get("isPrivate", "")).lower() in ("true", "1"):
        raise PrivateBlogError("Ghost has it behind a password")
    if not site_url:
        raise UserError(f"A Ghost export holds no addresses: {NEEDS_SITE_URL}.")
    site_url = site_url.rstrip("/")
    tags = {dig_text(tag, "id"): tag for tag in dig_list(tables, "tags")}
    tags_of = defaultdict(list)
    for row in dig_list(tables, "posts_tags"):
        tags_of[dig_text(row, "post_id")].append(tags.get(dig_text(row, "tag_id")))
    entries, others = [], Counter[str]()
    for post in dig_list(tables, "posts"):
        if dig(post, "type") == "page" or dig(post, "page"):
            others["page"] += 1
            continue
        slug = dig_text(post, "slug")
        entry = _read_post(post, slug and f"{site_url}/{slug}/", tags_of[dig_text(post, "id")], "")
        entry.html = entry.html.replace("__GHOST_URL__", site_url)
        entry.image = entry.image.replace("__GHOST_URL__", site_url)
        if entry.date and (zone := settings.get("timezone") or settings.get("active_timezone")):
            with suppress(LookupError, ValueError, OSError):
                entry.date = with_zone(entry.date).astimezone(ZoneInfo(zone))
        entries.append(entry)
    return Listing(
        "Ghost export",
        entries,
        settings.get("title", ""),
        site_url,
        complete=True,
        exported=read_date(dig_text(export, "meta", "exported_on")),
        others=others,
    )


def read_api(document: Any) -> Listing:
    # The Content API lists only what is published, and most versions leave the status out.
    entries = [
        _read_post(post, dig_text(post, "url"), dig_list(post, "tags"), "published")
        for post in dig_list(document, "posts")
    ]
    total = dig(document, "meta", "pagination", "total")
    return Listing(
        API,
        entries,
        next_url=dig_text(document, "meta", "pagination", "next"),
        total=total if isinstance(total, int) else None,
    )


def _read_post(post: Any, url: str, tags: list[Any], usual_status: str) -> Entry:
    status, html = dig_text(post, "status") or usual_status or "draft", dig_text(post, "html")
    html = html or ghost_editor.to_html(dig_text(post, "lexical"), dig_text(post, "mobiledoc"))
    return Entry(
        url,
        dig_text(post, "title"),
        _GATED.sub("", html),
        "" if html else dig_text(post, "plaintext"),
        read_date(dig(post, "published_at")),
        [
            name
            for tag in tags
            if not (name := dig_text(tag, "name")).startswith("#")
            and dig(tag, "visibility") != "internal"
        ],
        dig_text(post, "feature_image"),
        source_id=source_ids.of_ghost(dig_text(post, "id")),
        withheld={"published": "", "sent": "e-mail only"}.get(status, status),
        members_only=dig_text(post, "visibility") not in ("", "public"),
    )
