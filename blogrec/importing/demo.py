"""A small blog that this site serves itself, to show the widget on."""

import json
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib import resources
from typing import Any

from django.utils.html import escape
from django.utils.text import slugify

from blogrec.operations import blogs
lazy from blogrec.importing import files

NAME, TITLE = "demo", "Notes from the allotment"
# The demo may be served on any port, so its posts are stored under a host that does not exist,
# and its pages point the widget's links back here.
HOME = "https://demo.example/demo-blog/"
LINKS = {1: 0, 2: 1, 3: 2, 6: 5, 7: 6, 11: 10, 12: 11, 14: 13, 16: 15, 18: 17}


@cache
def posts() -> dict[str, dict[str, Any]]:
    written = json.loads(resources.files(__package__).joinpath("demo_posts.json").read_bytes())
    first = datetime(2024, 3, 2, tzinfo=UTC)
    return {
        slugify(title): {
            "url": HOME + slugify(title),
            "title": title,
            "tags": tags,
            "text": text,
            "date": first + timedelta(days=number % 5 * 45 + number // 5 * 9),
            "earlier": slugify(written[LINKS[number]][0]) if number in LINKS else "",
        }
        for number, (title, tags, text) in enumerate(written)
    }


def create() -> None:
    blogs.describe(NAME, {"title": TITLE, "site_url": HOME})
    link = '<a href="{}">An earlier note</a>'
    records = [
        post | {"html": escape(post["text"]) + (post["earlier"] and link.format(post["earlier"]))}
        for post in posts().values()
    ]
    files.publish(NAME, records)
