"""What every platform is filled with, and the form in which it is compared with what we store."""

import base64
import re
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.utils.text import slugify

from blogrec.models import Post
from tests.blogs.mock_blogs import DEMO

ZONE = "America/Los_Angeles"
PICTURE = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)


class Article(NamedTuple):
    slug: str
    title: str
    text: str
    date: datetime
    tags: tuple = ()
    has_picture: bool = False


def evening(day):
    """When it is already the next day in UTC. The days span a change to summer time."""
    return datetime(2021, 3, 1, 20, 30, tzinfo=ZoneInfo(ZONE)) + timedelta(days=day)


ARTICLES = [
    *(
        Article(slugify(title), title, text, evening(day), tuple(tags), has_picture=day % 3 != 2)
        for day, (title, tags, text) in enumerate(DEMO)
    ),
    Article(
        "plum-jam",
        "Plum jam & crème fraîche",
        "Boil the stoned plums with their weight in sugar until the jam wrinkles on a cold saucer.",
        evening(20),
        tuple(f"preserve-{number}" for number in range(15)),
    ),
    Article(
        "plum",
        "The plum crop",
        "So many plums this year that a branch broke. Most became jam, with sugar, and some gin.",
        evening(21),
    ),
]
SOWING, POTTING_ON, PLANTING_OUT, BLIGHT, *_, PLUM_JAM, PLUM = ARTICLES
NEWS = Article("news", "Tomato seedlings in April", f"News. {SOWING.text[:99]}", evening(40))


def unpublished(slug, date=None):
    """It is so like the first article that it would lead that one's list."""
    return Article(
        slug, f"Unpublished {SOWING.title}", f"Unpublished. {BLIGHT.text}", date or evening(9)
    )


class Shown(NamedTuple):
    """A post as its readers see it."""

    title: str
    day: str
    tags: set
    image: str
    words: list

    @classmethod
    def of(cls, title, day, tags, image, text):
        return cls(title, day, set(tags), image or "", re.findall(r"\w+", text))


def stored():
    """What we hold of each public post, by its address."""
    return {
        post.url: Shown.of(
            post.title, f"{post.local_date or ''}"[:10], post.tags, post.image, post.content.text
        )
        for post in Post.objects.filter(withdrawn="").select_related("content")
    }


def steer(api, url, pinned, hidden):
    """Make the choices that must stay with their posts."""
    rule = {"url": url, "related_url": pinned, "rule": "pin"}
    assert api("PUT", "blogs/notes/rules", rule).status_code < 300
    assert api("PATCH", "blogs/notes/posts", {"hidden": True}, url=hidden).status_code < 300
