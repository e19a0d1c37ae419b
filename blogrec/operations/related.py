"""The answer that readers get."""

from datetime import datetime
from typing import Any

from blogrec import limits
from blogrec.models import in_blog_time
from blogrec.operations import blogs, posts
from blogrec.serving.addresses import Address, best_match, blog_hosts
from recsite.core import db

DEFAULT_LIMIT = 5

# The join with each suggested post is what makes a withdrawal hold at once. Dates come as
# text, in UTC, since making objects of them would take a tenth of the request.
_QUERY = """
SELECT b.site_url, b.aliases, p.url, o.url, o.title, s.score, o.image, CAST(o.date AS text),
       o.utc_offset
FROM blogrec_blog b
LEFT JOIN blogrec_post p ON p.blog_id = b.id AND p.key = %(key)s AND p.withdrawn = ''
LEFT JOIN blogrec_suggestion s ON s.post_id = p.id AND s.place < %(limit)s AND p.shows_related
LEFT JOIN blogrec_post o ON o.id = s.other_id AND o.withdrawn = '' AND NOT o.hidden
WHERE b.public_id = %(blog)s
ORDER BY p.id, s.place
"""


def related_to(blog: str, url: str, limit: int) -> list[dict[str, Any]]:
    asked: dict[str, str | int] = {"blog": blog, "key": Address.of(url).key, "limit": limit}
    rows = db.fetch_prepared(_QUERY, asked)
    # A place with a score but no post holds one that is hidden or withdrawn. Later ones move up.
    if any(row[5] is not None and row[3] is None for row in rows):
        rows = db.fetch_prepared(_QUERY, asked | {"limit": limits.RELATED_POSTS})
    if not rows:
        raise blogs.unknown(blog)
    stored = dict.fromkeys(row[2] for row in rows if row[2])
    match = url if url in stored else best_match(url, stored, blog_hosts(*rows[0][:2]))
    if match is None:
        raise posts.unknown(blog, url)
    shown = [row[3:] for row in rows if row[2] == match and row[3]][:limit]
    return [
        {
            "url": other,
            "title": title,
            "score": score,
            "image": image or None,
            "date": date and _in_blog_time(date, offset),
        }
        for other, title, score, image, date, offset in shown
    ]


def _in_blog_time(utc: str, offset: int) -> str:
    """The widget shows the first ten characters, so they are the day that the blog shows."""
    text = f"{utc[:10]}T{utc[11:19]}+00:00"
    local = offset and in_blog_time(datetime.fromisoformat(text), offset)
    return local.isoformat() if local else text
