"""Fetching a blog from its address: the first time, and again and again."""

from collections.abc import Iterator, Mapping
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from blogrec import limits
from blogrec.importing.formats.records import Entry, PrivateBlogError
from blogrec.importing.intake import SENT, Intake
from blogrec.importing.sites import articles, discovery
from blogrec.importing.sites.visit import Visit
from blogrec.models import Blog, LastVisit
from blogrec.operations import blogs
from blogrec.serving.addresses import Address, blog_hosts, host_of
from recsite.core.errors import UserError
from recsite.core.fetching.fetcher import Fetcher, SlowDownError, shown
from recsite.core.importing.reports import ImportReport
from recsite.core.progress import Progress

ORIGIN = "address"
# Pages come slowly, so they are stored in small batches, and an interruption loses little.
POSTS_PER_TRANSACTION = 50


def refresh(blog: Blog, progress: Progress, thorough: bool = True) -> ImportReport:
    """A failure keeps what had been fetched, and withdraws nothing for being missing."""
    now, row = timezone.now(), Blog.objects.filter(pk=blog.pk)
    if not blog.source:
        raise UserError(f"The blog {blog.public_id!r} has no address to fetch.")
    if blog.paused_until and blog.paused_until > now:
        raise SlowDownError(host_of(blog.source), (blog.paused_until - now).total_seconds())
    last = LastVisit.objects.filter(blog=blog).first()
    visit = Visit(
        Fetcher(settings.FETCH_ALLOW),
        known=set(blog.public_posts.values_list("url", flat=True)),
        recalled=last.memory if last else {},
        thorough=thorough or bool(blog.refresh_error) or not last,
    )
    intake = Intake(blog.public_id)
    # Until the visit is over it counts as failed, so the one after a crash is thorough too.
    row.update(refreshed=now, refresh_error="The last refresh has not finished.")
    try:
        progress.step(f"Fetching {shown(blog.source)}")
        entries = _counted(discovery.read_site(visit, blog.source, blog.ghost_key), progress)
        intake.take(entries, ORIGIN, shown(blog.source), POSTS_PER_TRANSACTION)
        intake.report.unchanged += len(visit.listed & visit.known - intake.public_urls)
        if not visit.listed and not visit.known and not intake.public_urls and not visit.complete:
            raise UserError(
                " ".join([f"No posts were found at {shown(blog.source)}.", *visit.problems[:1]])
            )
        progress.confirm()
        _withdraw_missing(blog, intake, visit, progress)
    except UserError as error:
        row.update(refresh_error=str(error))
        if isinstance(error, SlowDownError):
            pause = timedelta(seconds=min(error.seconds, limits.REFRESH_DELAY.total_seconds()))
            row.update(paused_until=timezone.now() + pause)
        # An address that has never worked may be some other blog's.
        if isinstance(error, PrivateBlogError) and last:
            hosts = blog_hosts(blog.site_url, blog.aliases)
            intake.withdraw_where(lambda url, _: host_of(url) in hosts, "the blog is private")
        raise
    if row.filter(source=blog.source).update(refreshed=timezone.now(), refresh_error=""):
        memory = visit.memory if visit.thorough else visit.recalled | visit.memory
        LastVisit.objects.update_or_create(blog=blog, defaults={"memory": memory})
        intake.finish(visit.title, visit.site_url)
        if visit.complete:
            blogs.note_listed(blog, now)
    intake.report.facts["format"] = visit.format
    if problems := list(dict.fromkeys(visit.problems)):
        intake.report.facts["not fetched"] = problems[:5]
    return intake.report


def import_address(
    name: str, details: Mapping[str, str], progress: Progress
) -> tuple[Blog, ImportReport]:
    """Fetch a blog from the `source` in `details`, and keep that address if it works."""
    before = Blog.objects.filter(public_id=name).first()
    blog = blogs.describe(name, details)
    try:
        return blog, refresh(blog, progress)
    except UserError:
        # A mistyped address leaves no blog behind, and does not replace one that works.
        if not before and not blog.post_set.exists():
            blogs.delete(blog)
        elif before and before.source != blog.source:
            blogs.describe(name, {detail: getattr(before, detail) for detail in details})
        raise


def _withdraw_missing(blog: Blog, intake: Intake, visit: Visit, progress: Progress) -> None:
    listed = {Address.of(url).page for url in visit.listed | intake.public_urls}
    hosts = {host_of(url) for url in (visit.site_url, *visit.listed)}
    unlisted = {Address.of(url).page for url in visit.unlisted}

    def is_missing(url: str, origin: str) -> bool:
        address = Address.of(url)
        # A post that was sent meanwhile, or by the route, may be of a kind that is never listed.
        if url not in visit.known or address.page in listed or origin == SENT:
            return False
        return address.page in unlisted or (visit.complete and address.host in hosts)

    intake.withdraw_where(is_missing, "no longer listed by the blog")

    progress.step("Checking the pages of posts that are not listed")
    stored = blog.public_posts.order_by("checked", "pk").values_list("url", flat=True)
    due = [url for url in stored if host_of(url) in hosts and Address.of(url).page not in listed]
    due = due[: limits.PAGES_CHECKED_PER_VISIT]
    gone = articles.find_gone(visit, due)
    blog.public_posts.filter(url__in=due).update(checked=timezone.now())
    intake.withdraw_where(lambda url, _: url in gone, "gone")


def _counted(entries: Iterator[Entry], progress: Progress) -> Iterator[Entry]:
    for count, entry in enumerate(entries, 1):
        progress.step(f"Fetching post {count:,}")
        yield entry
