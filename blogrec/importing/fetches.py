"""Fetching a blog from its address: the first time, and again and again."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from blogrec import limits
from blogrec.importing.formats.records import Entry, PrivateBlogError
from blogrec.importing.intake import FETCHED, Intake
from blogrec.importing.missing import MissingPosts
from blogrec.importing.sites import checks, discovery
from blogrec.importing.sites.visit import Memo, TurnOverError, Visit
from blogrec.models import Blog, LastVisit
from blogrec.operations import blogs, moves
from blogrec.serving.addresses import blog_hosts, host_of
from recsite.core.errors import UserError
from recsite.core.fetching.errors import FetchError, SlowDownError, UnreachableError, shown
from recsite.core.fetching.fetcher import Fetcher
from recsite.core.importing.reports import ImportReport
from recsite.core.progress import Progress


@dataclass
class Bookmark:
    """Where a visit stands. It is saved between the turns of one that gives way to other blogs."""

    began: float
    last_known: int  # The key of the newest post from before the visit.
    thorough: bool
    finished: dict[str, Memo] = field(default_factory=dict)
    stored: int = 0
    counts: dict[str, int] = field(default_factory=dict)


def refresh(
    blog: Blog,
    progress: Progress,
    thorough: bool = True,
    resume: bool = False,
    should_give_way: Callable[[], bool] = lambda: False,
) -> ImportReport:
    """A failure keeps what had been fetched, and withdraws nothing for being missing.

    Once `should_give_way`, it raises TurnOverError, and a call with `resume` goes on from there.
    """
    now, row = timezone.now(), Blog.objects.filter(pk=blog.pk, source=blog.source)
    if not blog.source:
        raise UserError(f"The blog {blog.public_id!r} has no address to fetch.")
    if blog.paused_until and blog.paused_until > now:
        raise SlowDownError(host_of(blog.source), (blog.paused_until - now).total_seconds())
    last = LastVisit.objects.filter(blog=blog).first() or LastVisit(blog=blog)
    mark = Bookmark(**last.bookmark) if resume and last.bookmark else _begin(blog, thorough)
    visit = Visit(
        Fetcher(settings.FETCH_ALLOW, lambda: progress.advance(0), was_just_here=resume),
        known=set(blog.public_posts.filter(pk__lte=mark.last_known).values_list("url", flat=True)),
        recalled=last.memory,
        thorough=mark.thorough,
        finished=mark.finished,
        should_give_way=should_give_way,
    )
    intake = Intake(blog.public_id, progress=progress)
    intake.report.stored = mark.stored
    intake.report.facts.update(mark.counts)
    row.update(refreshed=now)
    try:
        _take_posts(blog, visit, intake, progress)
        progress.confirm()
        listed = visit.listed - {""} | intake.public_urls
        if move := moves.find_site_move(blog, listed) or moves.find_left_home(blog, visit.site_url):
            intake.move_site(move)
        began = datetime.fromtimestamp(mark.began, UTC)
        MissingPosts(blog, intake, visit, mark.last_known, began).settle(progress, thorough)
    except TurnOverError:
        mark.finished, mark.stored = visit.finished_so_far(), intake.report.stored
        mark.counts = {name: n for name, n in intake.report.facts.items() if isinstance(n, int)}
        if row.exists():
            last.bookmark = asdict(mark)
            last.save()
        raise
    except UserError as error:
        raise _failure(blog, visit, intake, error) from None
    now = timezone.now()
    if row.update(refreshed=now, fetched=now, refresh_error=""):
        last.memory = visit.memory if visit.thorough else visit.recalled | visit.memory
        last.bookmark = {}
        last.save()
        intake.finish(visit.title, visit.site_url)
        if visit.complete:
            blogs.note_listed(blog, began)
    return _report(blog, visit, intake)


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
            Blog.objects.filter(pk=blog.pk).update(fetched=before.fetched)
        raise


def _begin(blog: Blog, thorough: bool) -> Bookmark:
    is_in_doubt = bool(blog.refresh_error) or not blog.fetched or blog.is_fetch_unfinished
    return Bookmark(timezone.now().timestamp(), blogs.newest_post(blog), thorough or is_in_doubt)


def _take_posts(blog: Blog, visit: Visit, intake: Intake, progress: Progress) -> None:
    def counted(entries: Iterator[Entry]) -> Iterator[Entry]:
        for count, entry in enumerate(entries, intake.report.stored + 1):
            yield entry
            progress.step(f"Fetching post {count + 1:,}")

    progress.step(f"Fetching {shown(blog.source)}")
    entries = discovery.read_site(visit, blog.source, blog.ghost_key)
    intake.take(counted(entries), FETCHED, shown(blog.source))
    if not visit.listed and not visit.complete and not blog.public_posts.exists():
        cause = visit.problems[:1]
        raise UserError(" ".join([f"No posts were found at {shown(blog.source)}.", *cause]))


def _failure(blog: Blog, visit: Visit, intake: Intake, error: UserError) -> UserError:
    """Records why a visit failed, and acts on it."""
    changes: dict[str, Any] = {}
    if isinstance(error, SlowDownError):
        pause = timedelta(seconds=min(error.seconds, limits.REFRESH_DELAY.total_seconds()))
        changes["paused_until"] = timezone.now() + pause
    elif isinstance(error, FetchError) and not isinstance(error, UnreachableError):
        home = visit.recalled.get("plan", {}).get("site_url") or visit.site_url or blog.source
        if checks.asks_for_password(visit, home):
            error = PrivateBlogError("its home page asks for a password")
    Blog.objects.filter(pk=blog.pk, source=blog.source).update(refresh_error=str(error), **changes)
    # An address that has never worked may be some other blog's.
    if isinstance(error, PrivateBlogError) and visit.recalled:
        hosts = blog_hosts(blog.site_url, blog.aliases)
        intake.withdraw_where(lambda url, _: host_of(url) in hosts, "the blog is private")
    return error


def _report(blog: Blog, visit: Visit, intake: Intake) -> ImportReport:
    """A visit speaks for the whole blog, so each post that it leaves alone is unchanged."""
    report = intake.report
    report.unchanged = max(blog.public_posts.count() - report.stored, 0)
    report.facts["format"] = visit.format
    for note in visit.notes:
        report.note(note)
    if problems := list(dict.fromkeys(visit.problems)):
        report.facts["not fetched"] = problems[:5]
    return report
