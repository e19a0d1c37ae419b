"""Importing one person's Letterboxd or IMDb export."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from recommender.movies.constants import MOVIES, USERS, VIEWING, Kind, Precedence
from recommender.movies.importing import matching
from recommender.movies.importing.formats import imdb, letterboxd
from recommender.movies.importing.formats.personal import Export, Film
from recommender.movies.importing.matching import Found
from recommender.movies.models import Opinion
from recommender.movies.operations import bulk, catalogue
from recommender.movies.operations.ratings import Scale
from recsite.core import limits
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.storing import first_imported
from recsite.core.importing.tables.batches import NO_TIME
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.importing.tables.dates import to_microseconds
from recsite.core.snapshots import changes

# An entry's precedence, time and opinion. Of a film's entries the greatest counts.
Claim = tuple[Precedence, int, Kind]


def read(files: Sequence[SourceFile], options: ReadOptions, report: ImportReport) -> Export | None:
    """None if the files are no such export."""
    return letterboxd.read(files, options, report) or imdb.read(files, options, report)


def store(
    export: Export, files: Sequence[SourceFile], user: str, scale: Scale, report: ImportReport
) -> None:
    names = {entry.file for entry in export.entries}
    first_seen = {
        file.name: to_microseconds(first_imported(file)) for file in files if file.name in names
    }
    claims = list(_claims(export, scale, first_seen, report))
    found = matching.match({film for film, _ in claims}, user)
    best: dict[str, Claim] = {}
    for film, claim in claims:
        best[found[film].movie] = max(claim, best.get(found[film].movie, claim))
    report.skip("same film again, such as watched and rated", len(claims) - len(best))

    unmatched = {
        each.movie: (film, each) for film, _ in claims if (each := found[film]).is_unmatched
    }
    catalogue.create({movie: _details(film) for movie, (film, _) in unmatched.items()})
    if best:
        report.stored = _store_claims(user, best, export)
    report.unchanged = len(best) - report.stored
    kinds = [kind for *_, kind in best.values()]
    report.facts["opinions"] = {kind.word: kinds.count(kind) for kind in Kind if kind != Kind.NONE}
    if unmatched:
        report.facts["films not matched"] = len(unmatched)
        listed = list(unmatched.values())[: limits.REJECTIONS_LISTED]
        report.facts["unmatched"] = [_in_report(*each) for each in listed]
    if near := {found[film].movie: film for film, _ in claims if found[film].is_near}:
        films = list(near.values())[: limits.REJECTIONS_LISTED]
        report.facts["matched by a near title or year"] = [
            _in_report(film, found[film]) for film in films
        ]


def _claims(
    export: Export, scale: Scale, first_seen: Mapping[str, int], report: ImportReport
) -> Iterator[tuple[Film, Claim]]:
    ratings = np.array([entry.rating for entry in export.entries], float)
    judged = zip(export.entries, scale.kinds(ratings), scale.excludes(ratings), strict=True)
    for entry, kind, is_outside in judged:
        now = first_seen[entry.file]
        time = now if entry.time == NO_TIME else min(entry.time, now)
        if is_outside:
            report.reject(entry.file, entry.line, scale.objection(entry.rating))
        elif entry.heart:
            yield entry.film, (Precedence.HEARTED, time, Kind.LIKE)
        elif np.isnan(entry.rating):
            yield entry.film, (Precedence.VIEWED, time, Kind.SEEN)
        else:
            yield entry.film, (Precedence.RATED, time, Kind(kind))


def _store_claims(user: str, claims: Mapping[str, Claim], export: Export) -> int:
    precedences, times, kinds = np.array(list(claims.values()), np.int64).T
    with changes.writing(MOVIES) as entry:
        keys = np.array(catalogue.keys_for(list(claims)))
        opinions = bulk.Opinions(
            np.zeros(len(keys), np.int32),
            keys,
            times,
            np.where(precedences == Precedence.VIEWED, VIEWING, kinds),
            precedences if export.format == "Letterboxd" else None,
        )
        if export.is_part:
            # The export's other files may have said more about a film, on an earlier day.
            stored = Opinion.objects.filter(user__public_id=user, precedence__isnull=False)
            held = dict(stored.values_list("movie_id", "precedence"))
            opinions = opinions.take(precedences >= [held.get(key, 0) for key in keys.tolist()])
        entry.touch(USERS, [user])
        return bulk.store(opinions.in_key_order(), [user])


def _details(film: Film) -> dict[str, Any]:
    return {name: getattr(film, name) for name in ("title", "year", "genres", "imdb_id", "url")}


def _in_report(film: Film, found: Found) -> dict[str, Any]:
    title = f"{film.title} ({film.year})" if film.year else film.title
    candidates = {"could be": found.candidates} if found.candidates else {}
    return {"movie": found.movie, "title": title} | candidates
