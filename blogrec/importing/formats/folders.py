"""Finds the posts in a file, a folder or an archive."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import Any

from blogrec import limits
from blogrec.importing.formats import plain, xml
from blogrec.importing.formats.detection import first_character, read_document
from blogrec.importing.formats.markdown import is_post_file
from blogrec.importing.formats.records import Entry, Listing
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.limits import FETCH_BYTES, MB, ROW_CHARACTERS
lazy from blogrec.importing.formats import site_contents, static_site
lazy from blogrec.importing.formats.table import read_table

_PAGES = (".html", ".htm")
_LISTS = (".xml", ".atom", ".rss", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx")
_SITE_LISTINGS = (".xml", ".atom", ".rss")
_TWO_JSON_LINES = re.compile(rb"\s*\{[^\n]*\}[ \t\r]*\n\s*\S")


def read_files(
    files: list[SourceFile],
    site_url: str,
    options: ReadOptions,
    report: ImportReport,
    post_types: Collection[str] = (),
) -> Iterator[tuple[str, Listing]]:
    """Each listing, with the name of its file. A table's rejected rows go to `report`."""
    by_path = {file.path: file for file in files}
    takeouts = [
        file
        for file in files
        if file.name == "feed.atom"
        and ("Blogs" in file.path.parts or file.path.with_name("settings.csv") in by_path)
        and "Comments" not in file.path.parts[-3:-2]
    ]
    pages = [file for file in files if file.path.suffix.lower() in _PAGES]
    if _is_markdown(files):
        raise UserError(
            "These are Markdown files, which hold no addresses. Import the site that is built from"
            " them, or rank them with no server: recsite related_files FOLDER > related.json"
        )
    if len(takeouts) > 1:
        names = ", ".join(file.path.parent.name for file in takeouts)
        raise UserError(f"This archive has several blogs ({names}). Import one blog's folder.")
    if takeouts:
        settings = by_path.get(takeouts[0].path.with_name("settings.csv"))
        settings_csv = settings.read(limits.PAGE_BYTES) if settings else b""
        yield "feed.atom", _read_whole(takeouts[0], site_url, settings_csv=settings_csv)
    elif pages and len(files) > 1:
        yield "the site", _read_site(pages, files, site_url)
    else:
        chosen = files if len(files) == 1 else [f for f in files if f.path.suffix.lower() in _LISTS]
        for file in chosen:
            listing = _read_file(file, site_url, options, report, post_types)
            # One part of an export that was split says nothing of the posts in the others.
            listing.complete &= len(chosen) == 1
            yield file.name, listing


def _is_markdown(files: list[SourceFile]) -> bool:
    """A generator's source has templates in HTML too, and a built site may have some Markdown."""
    texts = [file.path for file in files if is_post_file(file.path)]
    others = sum(file.path.suffix.lower() in _PAGES + _LISTS for file in files)
    return len(texts) > others or any("_posts" in path.parts for path in texts)


def _read_file(
    file: SourceFile,
    site_url: str,
    options: ReadOptions,
    report: ImportReport,
    post_types: Collection[str],
) -> Listing:
    with file.open() as stream:
        head = stream.read(MB)
    is_lines = file.path.suffix.lower() in (".jsonl", ".ndjson") or _TWO_JSON_LINES.match(head)
    if is_lines and first_character(head) != "[" and b"\0" not in head[:4]:
        return Listing("JSON Lines", _read_lines(file))
    head = xml.without_php_notices(head)
    if first_character(head) in ("<", "{") or re.match(rb"\W*\[\s*[\]{]", head.replace(b"\0", b"")):
        return _read_whole(file, site_url, post_types=post_types)
    return Listing("table", read_table(file, options, report))


def _read_lines(file: SourceFile) -> Iterator[Entry]:
    with file.open() as stream:
        yield from plain.read_lines(iter(lambda: stream.readline(ROW_CHARACTERS), b""))


def _read_whole(file: SourceFile, site_url: str, **options: Any) -> Listing:
    listing = read_document(file.read(limits.EXPORT_BYTES), site_url, **options)
    if listing is None:
        raise UserError(f"{file.name} is not a feed, a blog's export or a list of posts.")
    return listing


def _read_site(pages: list[SourceFile], files: list[SourceFile], site_url: str) -> Listing:
    # A zip often holds the site's folder, not its contents.
    tops = {file.path.parts[0] for file in files}
    has_home = PurePosixPath(*tops, "index.html") in {page.path for page in pages}
    root = tops.pop() if len(tops) == 1 and has_home else ""
    paths = {file.path.relative_to(root).as_posix(): file for file in files}
    html = {path: file for path, file in paths.items() if file.path.suffix.lower() in _PAGES}
    listings = (
        (path, file.read(FETCH_BYTES))
        for path, file in paths.items()
        if file.path.suffix.lower() in _SITE_LISTINGS or file.name == "feed.json"
        if file.size <= FETCH_BYTES
    )
    home_first = sorted(html, key=lambda path: path != "index.html")
    return static_site.read_pages(
        ((path, html[path].read(FETCH_BYTES)) for path in home_first),
        site_contents.Contents(html, listings),
        site_url,
    )
