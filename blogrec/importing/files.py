"""Importing posts from files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from django.utils import timezone

from blogrec import limits
from blogrec.importing.formats import wordpress
from blogrec.importing.formats.dates import with_zone
from blogrec.importing.formats.folders import read_files
from blogrec.importing.formats.plain import read_record
from blogrec.importing.formats.records import BUILT_SITE, Entry, Listing
from blogrec.importing.intake import SENT, STAYS_WITHDRAWN, Intake
from blogrec.models import Blog, Post
from blogrec.operations import blogs, moves
from blogrec.serving.addresses import Address, blog_hosts, host_of, off_localhost
from blogrec.serving.source_ids import of_sender
from recsite.core.ids import check_id
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import open_source
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.importing.understanding import ROWS_SHOWN, Understanding
from recsite.core.limits import CLOCK_SKEW
from recsite.core.progress import Progress

OUTDATED = "older than what Recsite has seen of the blog"  # A reason to skip a post.


def import_posts(
    name: str,
    path: Path,
    site_url: str,
    options: ReadOptions,
    progress: Progress,
    restore: bool = False,
    post_type: str = "",
) -> tuple[Blog, ImportReport]:
    """A file may be old, so it undoes nothing that came later, unless told to `restore`."""
    site_url = blogs.tidy_detail("site_url", site_url)
    intake = Intake(check_id("blog", name), site_url, progress, options.dry_run)
    before = intake.blog
    intake.site_url = intake.site_url or (before.site_url if before else "")
    newest_known = blogs.newest_post(before) if before else 0
    report, last, dates = intake.report, Listing("", []), {}
    progress.step(f"Reading {path.name}")
    post_types = post_type.replace(",", " ").split()
    with open_source(path) as files:
        for file, last in read_files(files, intake.site_url, options, report, post_types):
            report.facts["format"] = last.format
            if last.format != "table":
                options.require_applied()
            for kind, count in last.others.items():
                intake.skip(kind, count)
            if exported := _exported(last):
                dates[exported] = last.site_url
            if not restore:
                if before and _is_outdated(last, before):
                    intake.skip(OUTDATED, sum(1 for _ in last.entries))
                    continue
                intake.may_restore = partial(_may_restore, last)
            entries = _sampled(last.entries, options.understanding)
            intake.take(_counted(entries, progress), last.format, file)
    if before and not intake.skipped[OUTDATED]:
        _follow_moves(intake, before, last, newest_known)
        if last.complete and not report.rejected:
            _withdraw_missing(intake, last)
        elif last.format == wordpress.EXPORT:
            _list_missing(intake, before, last)
    if doubted := intake.skipped[OUTDATED] + intake.skipped[STAYS_WITHDRAWN]:
        report.note("If the file is right, import it with `--restore`.")
    report.require_understood(
        path.name, report.stored + report.unchanged + intake.withheld + doubted
    )
    blog = intake.finish(last.title, off_localhost(last.site_url, intake.site_url))
    for exported, home in dates.items():
        if _is_home(home, blog) and not options.dry_run:
            blogs.note_listed(blog, exported)
    return blog, report


def publish(name: str, records: Sequence[Mapping[str, Any]]) -> ImportReport:
    """Store posts that a CMS has sent."""
    intake = Intake(name)
    entries = (
        replace(read_record(sent), date=sent.get("date"), source_id=of_sender(sent.get("id", "")))
        for sent in records
    )
    intake.take(entries, SENT, "the request")
    intake.finish()
    return intake.report


def _exported(listing: Listing) -> datetime | None:
    """A date in the future would outrank all that comes after it."""
    exported = listing.exported and with_zone(listing.exported)
    return exported if exported and exported <= timezone.now() + CLOCK_SKEW else None


def _is_home(site_url: str, blog: Blog) -> bool:
    """False for an export of another site, whose posts are added to this blog's."""
    return host_of(site_url) in blog_hosts(blog.site_url, blog.aliases)


def _is_outdated(listing: Listing, blog: Blog) -> bool:
    """Such an export may hold posts that were taken down before Recsite ever saw them."""
    exported = _exported(listing)
    return bool(
        exported and blog.listed and exported < blog.listed and _is_home(listing.site_url, blog)
    )


def _may_restore(listing: Listing, post: Post) -> bool:
    if listing.format == BUILT_SITE:
        # It is what readers are served, so it may undo what an earlier build did.
        return post.withdrawn == _missing_from(listing)
    exported = _exported(listing)
    return bool(exported and post.withdrawn_at and exported > post.withdrawn_at)


def _missing_from(listing: Listing) -> str:
    return f"no longer in the {listing.format}"


def _follow_moves(intake: Intake, blog: Blog, listing: Listing, newest_known: int) -> None:
    if move := moves.find_site_move(blog, intake.public_urls):
        if _may_move(intake, blog, listing, host_of(move.new_home)):
            intake.move_site(move)
        else:
            intake.report.note(
                f"These posts are also stored under {move.old_home}. If the blog has moved, import"
                f" the file again with `--site-url {move.new_home}`."
            )
    if listing.forwarded:
        stored = blog.public_posts.values_list("pk", "url")
        keys = {Address.of(url).page: (pk, url) for pk, url in stored}
        addresses: dict[int, str] = {}
        for old, new in listing.forwarded.items():
            was, now = (keys.get(Address.of(url).page) for url in (old, new))
            # A page that leads to an older post has been given up for it, and has not moved.
            if was and now and now[0] > newest_known and now[1] not in addresses.values():
                addresses[was[0]] = now[1]
        intake.relocate(addresses)


def _may_move(intake: Intake, blog: Blog, listing: Listing, host: str) -> bool:
    """A file from before a move looks like one from after it, unless its date or its user says."""
    exported = _exported(listing)
    is_latest = bool(exported and blog.listed and exported > blog.listed and not blog.source)
    return host == host_of(intake.site_url) or (is_latest and host not in blog.aliases.split())


def _list_missing(intake: Intake, blog: Blog, listing: Listing) -> None:
    """The export may be of one author or category, so only its user can say that these are gone."""
    hosts, listed = set(map(host_of, intake.public_urls)), set(map(Address.of, intake.public_urls))
    older = blog.public_posts.exclude(date__gt=_exported(listing) or timezone.now())
    stored = older.order_by("pk").values_list("url", flat=True)
    missing = [url for url in stored if host_of(url) in hosts and Address.of(url) not in listed]
    if missing:
        intake.report.facts["not in this export"] = missing[: limits.ADDRESSES_LISTED]
        intake.report.note(
            f"This export lacks {len(missing):,} of the stored posts. They stay, as an export may"
            " be of one author or category. If they are gone, withdraw them in the list of posts."
        )


def _withdraw_missing(intake: Intake, listing: Listing) -> None:
    """A file may be older than the posts that came in other ways, so it rules only its own."""
    hosts = set(map(host_of, intake.public_urls))
    intake.withdraw_where(
        lambda url, origin: (
            origin == listing.format and url not in intake.public_urls and host_of(url) in hosts
        ),
        _missing_from(listing),
    )


def _sampled(entries: Iterable[Entry], understanding: Understanding) -> Iterator[Entry]:
    """The same entries. The first few are noted for a preview, as the intake has left them."""
    rest = iter(entries)
    first = list(islice(rest, ROWS_SHOWN))
    yield from first
    understanding.add_rows(
        {
            "address": entry.url,
            "title": entry.title,
            "date": entry.date and f"{entry.date:%Y-%m-%d}",
            "tags": ", ".join(entry.tags),
            "status": entry.withheld
            or ("public" if entry.url and not entry.problem else "rejected"),
        }
        for entry in first
    )
    yield from rest


def _counted(entries: Iterable[Entry], progress: Progress) -> Iterator[Entry]:
    for count, entry in enumerate(entries, 1):
        if count % 500 == 0:
            progress.step(f"Reading post {count:,}")
        yield entry
