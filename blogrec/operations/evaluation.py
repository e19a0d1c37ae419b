"""Scoring each method on the links that a blog's authors made between its posts."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from django.utils import timezone

from blogrec.engine import exhaustive, hybrid, quality
from blogrec.engine.document import Document
from blogrec.engine.index import Index
from blogrec.engine.terms import count_terms
from blogrec.models import Blog
from blogrec.operations import documents
from blogrec.serving.addresses import Address, best_match, blog_hosts, web_url
from recsite.core import db
from recsite.core.domains import Listing
from recsite.core.errors import UserError
from recsite.core.progress import Progress

# The baselines compare each scored post with every other, so a large blog is sampled.
MOST_SCORED = 2_000
BASELINES = {
    "jaccard": exhaustive.jaccard,
    "tfidf": exhaustive.tfidf,
    "tags": exhaustive.shared_tags,
}


def evaluate(blog: Blog, progress: Progress) -> Listing:
    ids, links = _links_between_posts(blog)
    linked = quality.linked_posts((row, to) for row, some in links.items() for to, _ in some)
    if not linked:
        raise UserError(
            f"No post of {blog.public_id!r} links to another, so nothing can be scored."
        )
    rows = np.sort(np.random.default_rng(0).permutation(sorted(linked))[:MOST_SCORED])

    editions = documents.editions_of(blog)

    def without_links() -> Iterator[Document]:
        """A link's words often name the post that it leads to, which would give the answer away."""
        for row, document in enumerate(documents.read(ids, progress, editions)):
            text = document.text
            for _, words in links.get(row, []):
                text = text.replace(words, " ", 1) if words else text
            yield document._replace(text=text)

    progress.step("Scoring hybrid", len(ids))
    found = {"hybrid": hybrid.rank(Index.build(without_links()), quality.DEPTH).related[rows]}
    progress.step("Scoring the baselines", len(ids))
    counts = count_terms(without_links())
    for name, method in BASELINES.items():
        found[name] = exhaustive.rank_all(method(counts), len(ids), rows, quality.DEPTH).related
    right = [linked[row] for row in rows.tolist()]
    scores = {name: round(quality.ndcg(lists, right), 4) for name, lists in found.items()}
    phrase = (
        f"The lists score {scores['hybrid']:.2f} out of 1 at finding the posts that the author"
        f" linked to by hand. Plain word matching scores {scores['tfidf']:.2f}."
    )
    Blog.objects.filter(pk=blog.pk).update(quality=phrase, evaluated=timezone.now())
    return Listing(
        ["method", "ndcg_at_5", "posts"], [(*each, len(rows)) for each in scores.items()]
    )


def _links_between_posts(blog: Blog) -> tuple[list[int], dict[int, list[tuple[int, str]]]]:
    """The posts' keys and, by row, the row that each link leads to and the words that carry it."""
    stored = list(db.in_key_order(blog.public_posts.values_list("pk", "url", "content__links")))
    at_place: dict[str, dict[str, int]] = defaultdict(dict)
    for row, (_, url, _) in enumerate(stored):
        at_place[Address.of(url).place][url] = row
    hosts, links = blog_hosts(blog.site_url, blog.aliases), defaultdict(list)
    for row, (_, url, written) in enumerate(stored):
        for href, words in written or []:
            target = web_url(href, url)
            candidates = at_place.get(Address.of(target).place, {})
            if match := best_match(target, candidates, hosts):
                links[row].append((candidates[match], words))
    return [post for post, _, _ in stored], links
