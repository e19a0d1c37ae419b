"""The posts among a static site's Markdown files. A post's `url` is its path in the folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from blogrec import limits
from blogrec.importing.formats import front_matter, markdown
from blogrec.importing.formats.dates import read_date
from blogrec.importing.formats.front_matter import FrontMatterError, Settings
from blogrec.importing.formats.records import Entry
from blogrec.serving.paths import could_be_post
from recsite.core.errors import TooLargeError, UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.limits import MB

_NOT_CONTENT = ("node_modules", "_site", "_includes", "_layouts", "__MACOSX")
_DRAFTS = {"drafts", "_drafts"}
_DAY_IN_NAME = re.compile(r"(?:^|/)(\d{4})-(\d\d?)-(\d\d?)[-_./]")
_LANGUAGE_IN_NAME = re.compile(r"(.*)\.([a-z]{2}(?:-[a-zA-Z]{2,4})?)")
_FIRST_HEADING = re.compile(r"\s*# +(.+)")


def read_folder(folder: Path, report: ImportReport) -> list[Entry]:
    """The published posts, in order of path. `report` is told of the rest."""
    # A section's own file comes before those that it passes settings to.
    paths = sorted(_markdown_files(folder), key=lambda path: (len(path.parts), path.name[0] != "_"))
    if not paths:
        raise UserError(f"{folder} holds no Markdown files.")
    if len(paths) > limits.POSTS_PER_BLOG:
        raise TooLargeError(f"{folder} holds over {limits.POSTS_PER_BLOG:,} Markdown files.")
    has_posts_folder = any("_posts" in path.parts for path in paths)
    is_jekyll = has_posts_folder or "_posts" in folder.resolve().parts
    cascades: dict[PurePosixPath, Settings] = {}
    entries = []
    for path in paths:
        if _DRAFTS.intersection(path.parts):
            report.skip("draft")
            continue
        if has_posts_folder and "_posts" not in path.parts:
            report.skip("other page")
            continue
        try:
            settings, body = front_matter.split(_read_text(folder, path))
        except FrontMatterError as error:
            report.reject(str(path), error.line, str(error))
            continue
        if path.name.startswith("_index."):
            cascades[path.parent] = front_matter.cascaded(settings)
        for section in path.parents if cascades else ():
            settings = cascades.get(section, {}) | settings
        entry = _read_post(path, settings, body, is_jekyll)
        if entry.withheld:
            report.skip(entry.withheld)
            continue
        if entry.problem:
            report.note(f"{path} counts as undated: {entry.problem}.")
        entries.append(entry)
    posts = _without_standing_pages(entries)
    report.skip("other page", len(entries) - len(posts))
    return sorted(posts, key=lambda post: post.url)


def likely_address(path: str) -> str:
    """Near enough to tell a page's kind and edition: a/index.de.md would be at /de/a."""
    page = path.rpartition(".")[0]
    translation = _LANGUAGE_IN_NAME.fullmatch(page)
    page = f"{translation[2]}/{translation[1]}" if translation else page
    return f"https://site/{page}".removesuffix("/index")


def _markdown_files(folder: Path) -> Iterator[PurePosixPath]:
    def refuse(error: OSError) -> None:
        raise UserError(f"Cannot read the folder {error.filename}: {error.strerror}.")

    for place, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_CONTENT]
        within = PurePosixPath(Path(place).relative_to(folder).as_posix())
        yield from filter(markdown.is_post_file, (within / n for n in names if n[0] != "."))


def _read_text(folder: Path, path: PurePosixPath) -> str:
    file = folder / path
    try:
        str(path).encode()
        if file.stat().st_size > limits.PAGE_BYTES:
            raise FrontMatterError(f"it is larger than {limits.PAGE_BYTES // MB} MB")
        return file.read_text("utf-8-sig")
    except UnicodeError:
        raise FrontMatterError("its text or its name is not UTF-8") from None
    except OSError as error:
        raise FrontMatterError(f"it cannot be read: {error.strerror}") from None


def _read_post(path: PurePosixPath, settings: Settings, body: str, is_jekyll: bool) -> Entry:
    entry = front_matter.read_entry(str(path), settings, spaces_part_tags=is_jekyll)
    if not entry.date and (day := _DAY_IN_NAME.search(entry.url)):
        entry.date, entry.problem = read_date("{}-{:0>2}-{:0>2}".format(*day.groups())), ""
    if not entry.title and (heading := _FIRST_HEADING.match(body)):
        entry.title, body = heading[1], body[heading.end() :]
    if path.name.startswith("_"):
        entry.withheld = "other page"
    elif entry.is_scheduled:
        entry.withheld = entry.withheld or "scheduled"
    entry.text = body
    return entry


def _without_standing_pages(entries: list[Entry]) -> list[Entry]:
    """A page such as /about shows two of three signs, any one of which a post may show too."""

    def section(entry: Entry) -> str:
        return likely_address(entry.url).rpartition("/")[0]

    named = {entry.url for entry in entries if not could_be_post(likely_address(entry.url))}
    with_posts = {section(entry) for entry in entries if entry.date and entry.url not in named}

    def signs(entry: Entry) -> int:
        lacks_date = bool(with_posts) and not entry.date
        return (entry.url in named) + lacks_date + (section(entry) not in with_posts)

    return [entry for entry in entries if signs(entry) < 2]
