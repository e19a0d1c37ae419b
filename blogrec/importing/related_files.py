"""Related posts straight from a folder of Markdown, with nothing stored."""

from pathlib import Path

from blogrec import limits
from blogrec.engine import hybrid
from blogrec.engine.document import Document
from blogrec.engine.index import Index
from blogrec.importing.cleaning import clean_text, locale_of, one_line, tags_of
from blogrec.importing.formats import markdown
from blogrec.importing.formats.dates import with_zone
from blogrec.importing.formats.markdown_folder import likely_address, read_folder
from blogrec.importing.formats.markup import read_body
from blogrec.importing.formats.records import Entry
from blogrec.serving.editions import find_editions
from recsite.core.importing.reports import ImportReport
from recsite.core.progress import Progress


def relate(
    folder: Path, limit: int, report: ImportReport, progress: Progress
) -> dict[str, list[str]]:
    """For each published post's path in the folder, the paths of those that relate to it."""
    progress.step(f"Reading {folder}")
    if not (posts := read_folder(folder, report)):
        return {}
    progress.step(f"Ranking {len(posts):,} posts")
    paths = [post.url for post in posts]
    editions = find_editions(list(map(likely_address, paths)), list(map(locale_of, posts)))
    index = Index.build(map(_document, posts, editions, strict=True))
    lists = hybrid.rank(index, min(limit, limits.RELATED_POSTS)).related.tolist()
    return {
        path: [paths[other] for other in others if other >= 0]
        for path, others in zip(paths, lists, strict=True)
    }


def _document(post: Entry, edition: str) -> Document:
    body = read_body(markdown.to_html(post.text))
    time = with_zone(post.date).timestamp() if post.date else 0
    text, code = clean_text(body.text), clean_text(body.code)
    return Document(one_line(post.title), text, code, tags_of(post), time, edition=edition)
