"""After a visit: withdraws or follows the stored posts that the blog did not list."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from blogrec import limits
from blogrec.importing.formats.records import Entry
from blogrec.importing.intake import FETCHED, SENT, Intake
from blogrec.importing.sites import checks
from blogrec.importing.sites.visit import Visit
from blogrec.models import Blog, Post
from blogrec.serving import source_ids
from blogrec.serving.addresses import Address, host_of
from recsite.core.progress import Progress

UNLISTED = "no longer listed by the blog"
_FACTS = ("pk", "url", "title", "source_id", "origin", "checked")


class MissingPosts:
    """`last_known` is the key of the newest post from before the visit, which began at `began`."""

    def __init__(
        self, blog: Blog, intake: Intake, visit: Visit, last_known: int, began: datetime
    ) -> None:
        self.intake, self.visit = intake, visit
        self.hosts = {host_of(url) for url in (visit.site_url, *visit.listed)}
        self.known: set[str] = set()
        self.new: dict[str, Any] = {}
        self.dropped: list[Any] = []  # A listing that should have them does not.
        self.unseen: list[Any] = []  # No listing could be expected to have them.
        listed = {Address.of(url).page for url in visit.listed | intake.public_urls}
        dropped = {Address.of(url).page for url in visit.unlisted}
        for post in blog.public_posts.order_by("checked", "pk").values_list(*_FACTS, named=True):
            address = Address.of(post.url)
            if post.pk > last_known:
                self.new[address.page] = post
                continue
            self.known.add(address.page)
            if address.page in listed or address.host not in self.hosts:
                continue
            # A post that was sent by the route may be of a kind that is never listed.
            if post.origin != SENT and (visit.complete or address.page in dropped):
                self.dropped.append(post)
            elif post.checked < began and not visit.has_read_post(post.url):
                self.unseen.append(post)

    def settle(self, progress: Progress, check_all: bool) -> None:
        """A routine visit checks a few pages, and those of posts that may just have moved."""
        doubtful = {post.pk: post for post in self.dropped if self._may_have_moved(post)}
        self.intake.withdraw(
            [post.pk for post in self.dropped if post.pk not in doubtful], UNLISTED
        )
        titles = {post.title for post in self.new.values()}
        due = [
            post
            for place, post in enumerate(self.unseen)
            if check_all or place < limits.PAGES_CHECKED_PER_VISIT or post.title in titles
        ]
        progress.step("Checking the pages of posts that are not listed", len(doubtful) + len(due))
        for post in (*due, *doubtful.values()):
            found = checks.check_post(self.visit, post.url, post.source_id, self.hosts, self.known)
            if found.moved:
                self._follow(post, found.moved)
            elif post.pk in doubtful and not found.is_republished:
                self.intake.withdraw([post.pk], UNLISTED)
            elif found.gone:
                self.intake.withdraw([post.pk], found.gone)
            else:
                Post.objects.filter(pk=post.pk).update(checked=timezone.now())
            progress.advance()

    def _may_have_moved(self, post: Any) -> bool:
        """A platform's own listing has followed every post that has an id. A sitemap has not."""
        return not self.visit.complete or (bool(self.new) and not post.source_id)

    def _follow(self, post: Any, moved: Entry) -> None:
        page = Address.of(moved.url).page
        # The feed may have given the post there an id that its page does not show.
        there = self.new.get(page)
        if there and source_ids.disagree(post.source_id, there.source_id):
            self.intake.withdraw([post.pk], checks.LEADS_AWAY)
            return
        self.known.add(page)
        self.intake.relocate({post.pk: there.url if there else moved.url})
        if not there:
            self.intake.take([moved], FETCHED, moved.url)
