"""Which stored post an entry is: by its source's id first, and then by its address."""

from collections import defaultdict
from collections.abc import Container

from blogrec.importing.cleaning import one_line
from blogrec.importing.formats.records import Entry
from blogrec.models import Post
from blogrec.serving import source_ids
from blogrec.serving.addresses import Address, best_match


def match(entries: list[Entry], stored: list[Post], listed: Container[str]) -> dict[str, Post]:
    """By an entry's URL, the post that is there or has moved there.

    `listed` has every URL that this import has given so far, those of `entries` too.
    """
    titles = {entry.url: one_line(entry.title) for entry in entries}
    by_url = {post.url: post for post in stored}
    by_id, by_address = defaultdict(list), defaultdict(list)
    for post in stored:
        by_id[post.source_id].append(post)
        by_address[Address.of(post.url)].append(post)
    # A site that is installed anew numbers its posts anew, so address and title outrank an id.
    matched = {post.url: post for post in stored if titles.get(post.url) == post.title}
    taken = {post.pk for post in matched.values()}
    taken |= {post.pk for post in stored if post.url in listed and post.url not in titles}

    def with_its_id(entry: Entry) -> list[Post]:
        found = by_id[entry.source_id] if entry.source_id else []
        return sorted(found, key=lambda post: post.url != entry.url)

    def at_its_url(entry: Entry) -> list[Post]:
        post = by_url.get(entry.url)
        return [post] if post and not _is_replaced(post, entry) else []

    def at_a_like_url(entry: Entry) -> list[Post]:
        return [
            post
            for post in by_address[Address.of(entry.url)]
            if (post.withdrawn or post.title == titles[entry.url])
            and not source_ids.disagree(post.source_id, entry.source_id)
        ]

    for candidates in (with_its_id, at_its_url, at_a_like_url):
        for entry in entries:
            free = [] if entry.url in matched else candidates(entry)
            if found := next((post for post in free if post.pk not in taken), None):
                matched[entry.url] = found
                taken.add(found.pk)
    return matched


def names(withheld: Entry, post: Post) -> bool:
    """A deleted post and a live one can have had the same address, so ids decide if they can."""
    if source_ids.agree(withheld.source_id, post.source_id):
        return True
    is_there = bool(withheld.url) and Address.of(withheld.url) == Address.of(post.url)
    return is_there and not source_ids.disagree(withheld.source_id, post.source_id)


def is_among(entry: Entry, some: list[Post], stored: list[Post], hosts: set[str]) -> bool:
    """Whether it has the id of one of `some`, or its address means one of them to a reader."""
    key = Address.of(entry.url).key
    meant = best_match(entry.url, (post.url for post in stored if post.key == key), hosts)
    return any(
        post.url == meant or source_ids.agree(entry.source_id, post.source_id) for post in some
    )


def _is_replaced(post: Post, entry: Entry) -> bool:
    """Another post has taken its address. Only a platform's id shows it, as guids change freely."""
    is_sure = not source_ids.is_guid(entry.source_id)
    return is_sure and source_ids.disagree(post.source_id, entry.source_id)
