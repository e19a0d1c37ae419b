"""WordPress's export file (WXR) and the replies of its REST API."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from lxml import etree

from blogrec.importing.formats import xml
from blogrec.importing.formats.dates import on_clock, read_date
from blogrec.importing.formats.markup import plain_line
from blogrec.importing.formats.records import Entry, Listing, dig, dig_list, dig_text
from blogrec.serving import source_ids
from recsite.core.errors import UserError

API, EXPORT = "WordPress REST API", "WordPress export"
_NOT_POSTS = ("page", "attachment")
# WordPress keeps its own settings as items of these types.
_INTERNAL = ("nav_menu_item", "custom_css", "revision", "oembed_cache", "customize_changeset")
_TAXONOMIES = ("category", "post_tag", "tag")


def read_export(data: bytes, post_types: Collection[str] = ()) -> Listing:
    """An export may be of one author, category or month, so it is never taken as complete."""
    channel = [*xml.children(root := xml.parse(data), "channel"), root][0]
    items = xml.children(channel, "item")
    pictures = {xml.text_of(item, "post_id"): xml.text_of(item, "attachment_url") for item in items}
    entries, others = [], Counter[str]()
    for item in items:
        if (kind := xml.text_of(item, "post_type")) not in (post_types or ["post"]):
            others[kind] += 1
            continue
        url = xml.text_of(item, "link")
        meta = {
            xml.text_of(each, "meta_key"): xml.text_of(each, "meta_value")
            for each in xml.children(item, "postmeta")
        }
        entries.append(
            Entry(
                url,
                plain_line(xml.text_of(item, "title")),
                _content(item),
                date=on_clock(
                    read_date(xml.text_of(item, "post_date_gmt") + "Z"),
                    read_date(xml.text_of(item, "post_date")),
                ),
                tags=[
                    plain_line(category.text or "")
                    for category in xml.children(item, "category")
                    if category.get("domain", "category") in _TAXONOMIES
                ],
                image=pictures.get(meta.get("_thumbnail_id", "none"), ""),
                language=_language(item, meta),
                source_id=source_ids.of_wordpress(url, xml.text_of(item, "post_id")),
                withheld=_withheld(xml.text_of(item, "status"), xml.text_of(item, "post_password")),
                members_only=meta.get("_jetpack_newsletter_access", "") not in ("", "everybody"),
                line=item.sourceline,
            )
        )
    if not entries and others:
        raise _no_posts(others, post_types)
    return Listing(
        EXPORT,
        entries,
        plain_line(xml.text_of(channel, "title")),
        xml.text_of(channel, "link"),
        exported=read_date(xml.text_of(channel, "pubDate")),
        others=Counter({kind.replace("_", " "): count for kind, count in others.items()}),
    )


def _no_posts(others: Counter[str], post_types: Collection[str]) -> UserError:
    """A plugin's own type may hold what was never public, such as messages, so none is guessed."""
    found = [kind for kind, _ in others.most_common() if kind and not kind.startswith("wp_")]
    found = [kind for kind in found if kind not in (*_INTERNAL, "attachment")] or list(others)
    listed = ", ".join(f"{others[kind]:,} of the type {kind[:40]}" for kind in found[:10])
    return UserError(
        f"This WordPress export has no items of the type {' or '.join(post_types) or 'post'}."
        f" It has {listed}. To read those as posts, give `--post-type {found[0][:40]}`."
    )


def _language(item: etree._Element, meta: dict[str, str]) -> str:
    """As Polylang marks it, or WPML."""
    terms = xml.children(item, "category")
    marks = (each.get("nicename", "") for each in terms if each.get("domain") == "language")
    return next(marks, meta.get("_wpml_import_language_code", ""))


def is_api_post(item: Any) -> bool:
    return bool(dig_text(item, "link")) and dig(item, "title", "rendered") is not None


def read_api(items: list[Any]) -> Listing:
    posts = [item for item in items if dig_text(item, "type") not in _NOT_POSTS]
    others = Counter(kind for item in items if (kind := dig_text(item, "type")) in _NOT_POSTS)
    return Listing(API, [_read_api_post(item) for item in posts], others=others)


def _read_api_post(item: Any) -> Entry:
    url, picture = dig_text(item, "link"), dig(item, "_embedded", "wp:featuredmedia", 0)
    terms = [
        term for group in dig_list(item, "_embedded", "wp:term") for term in dig_list([group], 0)
    ]
    named = [dig(term, "id") for term in terms]
    protected = dig(item, "content", "protected") or dig(item, "password")
    return Entry(
        url,
        plain_line(dig_text(item, "title", "rendered")),
        dig_text(item, "content", "rendered") or dig_text(item, "excerpt", "rendered"),
        date=on_clock(read_date(dig_text(item, "date_gmt") + "Z"), read_date(dig(item, "date"))),
        tags=[
            plain_line(dig_text(term, "name"))
            for term in terms
            if (dig_text(term, "taxonomy") or "tag") in _TAXONOMIES
        ],
        image=dig_text(picture, "media_details", "sizes", "medium_large", "source_url")
        or dig_text(picture, "source_url")
        or dig_text(item, "jetpack_featured_media_url"),
        language=dig_text(item, "lang") or dig_text(item, "wpml_current_locale"),
        source_id=source_ids.of_wordpress(url, dig_text(item, "id")),
        # A reply embeds only ten terms of each kind.
        unnamed_terms=[
            (kind, str(number))
            for kind in ("categories", "tags")
            for number in dig_list(item, kind)
            if isinstance(number, int) and number not in named
        ],
        withheld=_withheld(dig_text(item, "status") or "publish", protected),
    )


def _content(item: etree._Element) -> str:
    """The body and the excerpt are both named `encoded`."""
    bodies = (each for each in xml.children(item, "encoded") if "excerpt" not in each.tag)
    return next((body.text or "" for body in bodies), "")


def _withheld(status: str, password: object) -> str:
    if status != "publish":
        return {"future": "scheduled"}.get(status, status or "not published")
    return "password-protected" if password else ""
