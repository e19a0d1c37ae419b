"""The post on a web page: its title, date, tags, picture and text."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

lazy import trafilatura

from blogrec.importing.formats.dates import as_shown, read_date
from blogrec.importing.formats.pages import Page
from blogrec.importing.formats.records import Entry, dig, dig_list, dig_text

_BODIES = (
    "[itemprop=articleBody]",
    ".e-content, .entry-content, .post-content, .post-body, .gh-content",
    "article",
)
_CLUTTER = (
    "nav, aside, footer, form, h1, time, #comments, .comments, .sharedaddy, [class*=related-post]"
)
# A theme shows other posts here, with their own tags, dates and pictures.
_OTHER_POSTS = "aside, .widget, .wp-block-query, .read-more-wrap, [class*=related]"
_SHOWN_DATES = (
    (".published[datetime], .dt-published[datetime]", "datetime"),
    ("abbr.published[title]", "title"),
    ("article time[datetime]", "datetime"),
    ("main time[datetime]", "datetime"),
    ("time[datetime]", "datetime"),
)
_TAG_LABELS = (
    ":is(article, main) a[rel~=tag], .md-tags .md-tag",
    ":is(article, .post-info, .post-tags) :is(header, footer, [class*=tags]) "
    "a:is([href*='tag/'], [href*='tags/'])",
)


def site_defaults(home: Page) -> dict[str, str]:
    """The keywords and picture that a theme gives to each post that has none of its own."""
    return {name: home.meta(name) for name in ("keywords", "og:image", "twitter:image")}


def read_article(page: Page, defaults: Mapping[str, str] | None = None) -> Entry:
    """This takes the page apart, so call it last."""
    own = {
        name: "" if value == dig(defaults, name) else value
        for name, value in site_defaults(page).items()
    }
    declared = str(page.soup.html.get("lang", "")) if page.soup.html else ""
    is_paid = dig_text(page.article, "isAccessibleForFree").lower() == "false"
    return Entry(
        page.url,
        _title(page),
        date=_date(page),
        tags=_tags(page, own["keywords"]),
        image=_picture(page, own["og:image"], own["twitter:image"]),
        # Themes leave `lang` at their default, but a site with translations sets it.
        language=declared if page.soup.find("link", hreflang=True) else "",
        locale=declared or page.meta("og:locale"),
        source_id=page.source_id,
        withheld="password-protected" if page.has_password else "",
        members_only=is_paid or page.soup.select_one(".gh-post-upgrade-cta") is not None,
        html=_body(page),
    )


def _title(page: Page) -> str:
    """The heading that the page's title repeats, since the title often adds the site's name."""
    title = page.meta("og:title") or page.text_of("title")
    site = page.meta("og:site_name")
    headings = [each.get_text().strip() for each in page.soup.select("h1, .post-title")]
    own = page.text_of("article h1, main h1, .entry-title").removesuffix("¶")
    if own and (own in title or not page.meta("og:title")):
        return own
    repeated = [each for each in headings if each and each != site and title.startswith(each)]
    return max(repeated, key=len, default=title or [*headings, ""][0])


def _date(page: Page) -> datetime | None:
    """The moment that it states for machines, on the day that it shows to readers."""
    stated = [
        page.meta("article:published_time"),
        dig_text(page.article, "datePublished"),
        page.meta("datepublished"),
        page.meta("date"),
    ]
    in_path = re.search(r"/(\d{4})/(\d\d)/(\d\d)/", urlsplit(page.url).path)
    shown = [
        *(each[name] for selector, name in _SHOWN_DATES for each in _own(page, selector)[:1]),
        in_path and "-".join(in_path.groups()),
    ]
    return as_shown(*(next(filter(None, map(read_date, some)), None) for some in (stated, shown)))


def _tags(page: Page, own_keywords: str) -> list[str]:
    """From the surest place that has any."""
    keywords = dig(page.article, "keywords")
    places = [
        page.metas("article:tag"),
        *([each.get_text().strip("# \n") for each in _own(page, one)] for one in _TAG_LABELS),
        [dig_text([each], 0) for each in dig_list([keywords], 0)],
        dig_text([keywords], 0).split(","),
        ",".join(page.metas("tags")).split(","),
        own_keywords.split(","),
    ]
    return next(([tag.strip() for tag in tags] for tags in places if any(tags)), [])


def _picture(page: Page, *stated: str) -> str:
    featured = [each.get("data-src") or each.get("src") for each in _own(page, "img.wp-post-image")]
    found = [*stated, *map(str, filter(None, featured))]
    # Jetpack names a white square where a post has no picture.
    return next((each for each in found if each and not each.endswith("/i/blank.jpg")), "")


def _own(page: Page, selector: str) -> list[Any]:
    """The elements that are about this post, and not another that the page recommends."""

    def is_own(element: Any) -> bool:
        around = element.css.closest(_OTHER_POSTS)
        return around is None or around.select_one("h1") is not None

    return list(filter(is_own, page.soup.select(selector)))


def _body(page: Page) -> str:
    """The part that the theme marks as the article, or else the part that reads like one."""
    for selector in _BODIES:
        if len(found := page.soup.select(selector)) == 1:
            for clutter in found[0].select(_CLUTTER):
                clutter.extract()
            return str(found[0])
    options: dict[str, Any] = {"include_links": True, "include_comments": False, "fast": True}
    return trafilatura.extract(str(page.soup), page.url, output_format="html", **options) or ""
