"""Web pages: whether one is a post, what it says, and which feeds it points to."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from bs4 import BeautifulSoup, Tag

from blogrec.importing.formats.records import Entry, dig, dig_list, dig_text, read_date
from blogrec.serving.addresses import Address, web_url

_FEED_TYPES = ("rss+xml", "atom+xml", "feed+json")
_ARTICLE_TYPE = re.compile(r"Article|BlogPosting|SocialMediaPosting")
_NOT_A_POST = re.compile(
    r"/(tags?|categor(y|ies)|authors?|search/label|page/\d+)(/|$)|/page\d+$"
    r"|^(/blog)?/(19|20)\d\d(/\d\d){0,2}$"
    r"|^(/[a-z]{2}|/blog|/p)?(/(about(-me|-us)?|archives?|blog|contact(-us)?|imprint|impressum|legal"
    r"|posts?|privacy(-policy)?|search|series|subscribe|terms|404)(\.html?)?)?$"
    r"|\.(jpe?g|png|gif|webp|svg|pdf|zip|mp[34]|xml|json|txt|css|js)$",
    re.IGNORECASE,
)
_BODIES = (
    "[itemprop=articleBody]",
    ".e-content, .entry-content, .post-content, .post-body, .gh-content",
)
_CLUTTER = "nav, aside, footer, form, #comments, .comments, .sharedaddy, [class*=related-post]"


def could_be_post(url: str) -> bool:
    """False for the home page, lists of posts, standing pages such as /about, and other files."""
    path, _, query = Address.of(url).place.partition("?")
    return bool(query) or not _NOT_A_POST.search(path)


class Page:
    def __init__(self, data: bytes, url: str, encoding: str | None = None) -> None:
        self.url = url
        self.soup = BeautifulSoup(data, "lxml", from_encoding=encoding)
        self._facts = list(self._structured_data())
        self._metas: dict[str, list[str]] = {}
        for tag in self.soup.find_all("meta", content=True):
            name = tag.get("property") or tag.get("name") or tag.get("itemprop")
            name = name or tag.get("http-equiv")
            self._metas.setdefault(str(name).lower(), []).append(str(tag["content"]).strip())

    def meta(self, name: str) -> str:
        return self._metas.get(name, [""])[0]

    def link(self, relation: str) -> str:
        tag = self.soup.find("link", rel=relation, href=True)
        return web_url(str(tag["href"]), self.url) if tag else ""

    @property
    def canonical(self) -> str:
        return self.link("canonical") or web_url(self.meta("og:url"), self.url)

    @property
    def name(self) -> str:
        return self.meta("og:site_name") or self._text("title")

    @property
    def feeds(self) -> list[str]:
        return [
            url
            for tag in self.soup.find_all("link", rel="alternate", href=True)
            if (url := web_url(str(tag["href"]), self.url))
            and (str(tag.get("type")).endswith(_FEED_TYPES) or url.endswith("feed.json"))
            and not re.search(r"/comments/|comments-rss", url)
        ]

    @property
    def has_password(self) -> bool:
        return self.soup.find("input", attrs={"name": "post_password"}) is not None

    def is_post(self) -> bool:
        if "refresh" in self._metas and "url" in self.meta("refresh").lower():
            return False
        if "noindex" in self.meta("robots").lower():
            return False
        if self._article() or self.meta("article:published_time"):
            return True
        body = self.soup.find("main") or self.soup
        teasers = [each for each in body.find_all("article") if each.select_one(":is(h1,h2,h3) a")]
        articles = len(body.find_all("article"))
        if len(teasers) > 1 and len(teasers) == articles:
            return False
        if self.meta("og:type") == "article":
            return True
        body = body.find("article") or body
        prose = sum(len(each.get_text()) for each in body.find_all("p"))
        linked = sum(len(each.get_text()) for each in body.select("li a, p a, h2 a, h3 a"))
        return prose > max(linked, 20 if articles else 150)

    def entry(self) -> Entry:
        """The page as a post. This takes the page apart, so call it last."""
        article = self._article()
        time = self.soup.select_one("article time[datetime], main time[datetime], time[datetime]")
        dates = [
            self.meta("article:published_time"),
            dig_text(article, "datePublished"),
            self.meta("datepublished"),
            self.meta("date"),
            time and time["datetime"],
            "-".join([*re.findall(r"/(\d{4})/(\d\d)/(\d\d)/", urlsplit(self.url).path), ()][0]),
        ]
        tags = self._metas.get("article:tag") or [
            link.get_text() for link in self.soup.select("article a[rel~=tag], main a[rel~=tag]")
        ]
        # Themes leave `lang` at their default, but a site with translations sets it.
        root = self.soup.html if self.soup.find("link", hreflang=True) else None
        is_paid = dig_text(article, "isAccessibleForFree").lower() == "false"
        return Entry(
            self.url,
            self._title(),
            date=next(filter(None, map(read_date, dates)), None),
            tags=tags,
            image=self.meta("og:image") or self.meta("twitter:image"),
            language=str(root.get("lang", "")) if root else "",
            withheld="password-protected" if self.has_password else "",
            members_only=is_paid or self.soup.select_one(".gh-post-upgrade-cta") is not None,
            html=self._body(),
        )

    def _title(self) -> str:
        """The heading that the page's title repeats, since the title often adds the site's name."""
        title = self.meta("og:title") or self._text("title")
        site = self.meta("og:site_name")
        headings = [each.get_text().strip() for each in self.soup.select("h1, .post-title")]
        own = self._text("article h1, main h1")
        if own and (own in title or not self.meta("og:title")):
            return own
        repeated = [each for each in headings if each and each != site and title.startswith(each)]
        return max(repeated, key=len, default=title or [*headings, ""][0])

    def _body(self) -> str:
        """The part that the theme marks as the article, or else the part that reads like one."""
        for selector in (*_BODIES, "article"):
            if len(found := self.soup.select(selector)) == 1:
                for clutter in found[0].select(f"{_CLUTTER}, h1, time"):
                    clutter.extract()
                return str(found[0])
        import trafilatura

        options: dict[str, Any] = {"include_links": True, "include_comments": False, "fast": True}
        return trafilatura.extract(str(self.soup), self.url, output_format="html", **options) or ""

    def _text(self, selector: str) -> str:
        found = self.soup.select_one(selector)
        return found.get_text().strip() if isinstance(found, Tag) else ""

    def _article(self) -> Any:
        facts = (fact for fact in self._facts if _ARTICLE_TYPE.search(str(dig(fact, "@type"))))
        return next(facts, None)

    def _structured_data(self) -> Iterator[Any]:
        for script in self.soup.find_all("script", type="application/ld+json"):
            try:
                found = json.loads(script.string or "")
            except (ValueError, RecursionError):
                continue
            yield from found if isinstance(found, list) else dig_list(found, "@graph") or [found]


def undated_are_posts(dated: int, undated: int) -> bool:
    """On a site that dates its posts, the pages without a date are something else."""
    return dated <= undated
