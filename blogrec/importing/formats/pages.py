"""A web page: whether it is a post, and where it points."""

import json
import logging
import re
import warnings
from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup, UnusualUsageWarning

from blogrec.importing.formats.records import dig, dig_list
from blogrec.serving import source_ids
from blogrec.serving.addresses import host_of, web_url
from blogrec.serving.paths import could_be_post

# What these libraries say of other people's markup is nothing that our user could act on.
warnings.filterwarnings("ignore", category=UnusualUsageWarning)
warnings.filterwarnings("ignore", module="urllib3.contrib.socks")  # trafilatura imports it.
for _library in ("bs4", "trafilatura", "htmldate", "courlan"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)

_FEED_TYPES = ("rss+xml", "atom+xml", "feed+json")
_ARTICLE_TYPE = re.compile(r"Article|BlogPosting|SocialMediaPosting")
# A page with more words or links than this has a sign-in box beside its content.
_MOST_GATE_WORDS, _MOST_GATE_LINKS = 100, 8


class Page:
    def __init__(self, data: bytes, url: str, encoding: str | None = None) -> None:
        self.url = url
        self.soup = BeautifulSoup(data, "lxml", from_encoding=encoding)
        facts = self._structured_data()
        # What its JSON-LD says of the article, if it is one.
        self.article = next((f for f in facts if _ARTICLE_TYPE.search(str(dig(f, "@type")))), None)
        self._metas: dict[str, list[str]] = {}
        for tag in self.soup.find_all("meta", content=True):
            name = tag.get("property") or tag.get("name") or tag.get("itemprop")
            name = name or tag.get("http-equiv")
            self._metas.setdefault(str(name).lower(), []).append(str(tag["content"]).strip())

    def meta(self, name: str) -> str:
        return self._metas.get(name, [""])[0]

    def metas(self, name: str) -> list[str]:
        return self._metas.get(name, [])

    def text_of(self, selector: str) -> str:
        found = self.soup.select_one(selector)
        return found.get_text().strip() if found else ""

    def link(self, relation: str) -> str:
        tag = self.soup.find("link", rel=relation, href=True)
        return web_url(str(tag["href"]), self.url) if tag else ""

    @property
    def canonical(self) -> str:
        return self.link("canonical") or web_url(self.meta("og:url"), self.url)

    @property
    def is_republished(self) -> bool:
        """Its canonical link credits another site, where the post first appeared."""
        return bool(self.canonical) and host_of(self.canonical) != host_of(self.url)

    @property
    def forwards_to(self) -> str:
        """A static site cannot redirect, so it leaves a page that sends the browser on."""
        match = re.search(r"url\s*=\s*['\"]?([^'\"]+)", self.meta("refresh"), re.IGNORECASE)
        return (web_url(match[1], self.url) or match[1]) if match else ""

    @property
    def name(self) -> str:
        return self.meta("og:site_name") or self.text_of("title")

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
    def source_id(self) -> str:
        """WordPress names the post in the class of the body, and in its short link."""
        classes = " ".join(self.soup.body.get_attribute_list("class")) if self.soup.body else ""
        match = re.search(r"\bpostid-(\d+)", classes) or re.search(
            r"\?p=(\d+)$", self.link("shortlink")
        )
        return source_ids.of_wordpress(self.url, match[1]) if match else ""

    @property
    def has_password(self) -> bool:
        return self.soup.find("input", attrs={"name": "post_password"}) is not None

    @property
    def is_gate(self) -> bool:
        """It asks for a password, and shows nothing else."""
        return (
            self.soup.select_one("input[type=password i]") is not None
            and not self.has_password
            and len(self.soup.get_text(" ").split()) <= _MOST_GATE_WORDS
            and len(self.soup.find_all("a")) <= _MOST_GATE_LINKS
        )

    def is_post(self) -> bool:
        if self.forwards_to or "noindex" in self.meta("robots").lower():
            return False
        if self.article or self.meta("article:published_time"):
            return True
        if self.soup.body and "single-post" in self.soup.body.get_attribute_list("class"):
            return True  # WordPress's word for it, however short the post.
        body = self.soup.find("main") or self.soup
        teasers = [each for each in body.find_all("article") if each.select_one(":is(h1,h2,h3) a")]
        articles = len(body.find_all("article"))
        if len(teasers) > 1 and len(teasers) == articles:
            return False
        if self.meta("og:type") == "article":
            return True
        body = body.find("article") or body.select_one(".entry-content") or body
        prose = sum(len(each.get_text()) for each in body.find_all("p"))
        linked = sum(len(each.get_text()) for each in body.select("li a, p a, h2 a, h3 a"))
        return prose > max(linked, 20 if articles else 150)

    def is_post_at_its_address(self) -> bool:
        return could_be_post(self.url) and self.is_post()

    def _structured_data(self) -> Iterator[Any]:
        for script in self.soup.find_all("script", type="application/ld+json"):
            try:
                found = json.loads(script.string or "", strict=False)
            except ValueError, RecursionError:
                continue
            yield from found if isinstance(found, list) else dig_list(found, "@graph") or [found]
