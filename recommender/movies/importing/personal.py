"""Importing one person's Letterboxd or IMDb export."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from recommender.movies.constants import MOVIES, USERS, Kind
from recommender.movies.importing import matching
from recommender.movies.importing.formats import imdb, letterboxd
from recommender.movies.importing.formats.personal import Export, Film
from recommender.movies.importing.matching import Found
from recommender.movies.models import Opinion
from recommender.movies.operations import bulk, catalogue
from recommender.movies.operations.ratings import Scale
from recsite.core import limits
from recsite.core.importing.reports import ImportReport, first_imported
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.batches import NO_TIME
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.importing.tables.dates import to_microseconds
from recsite.core.snapshots import changes

# How much an entry says. Letterboxd gives only days, so this is stored as the time's microseconds,
# and a file that is imported later can tell a heart from a rating.
WATCHED, RATED, HEART = STRENGTHS = (1, 2, 3)
SECOND = 1_000_000

# An entry's strength, time and opinion. Of a film's entries the greatest counts.
Claim = tuple[int, int, Kind]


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
    report.skipped += len(claims) - len(best)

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
            yield entry.film, (HEART, time, Kind.LIKE)
        elif np.isnan(entry.rating):
            yield entry.film, (WATCHED, time, Kind.SEEN)
        else:
            yield entry.film, (RATED, time, Kind(kind))


def _store_claims(user: str, claims: Mapping[str, Claim], export: Export) -> int:
    with changes.writing(MOVIES) as entry:
        opinions = Opinion.objects.filter(user__public_id=user)
        stored = {
            key: (time, kind)
            for key, time, kind in opinions.values_list("movie_id", "time", "kind")
        }
        rows = [
            (0, key, time, claim[2])
            for key, claim in zip(catalogue.keys_for(list(claims)), claims.values(), strict=True)
            if (time := _time_to_store(claim, *stored.get(key, (0, Kind.NONE)), export)) is not None
        ]
        if not rows:
            return 0
        entry.touch(USERS, [user])
        return bulk.store(bulk.Opinions(*np.array(rows, np.int64).T).in_key_order(), [user])


def _time_to_store(claim: Claim, stored_time: int, stored_kind: int, export: Export) -> int | None:
    """The newest opinion wins, unless the other says more. None leaves the stored one alone."""
    strength, time, _ = claim
    if export.format != "Letterboxd":
        return time
    if strength == WATCHED and stored_kind in (Kind.LIKE, Kind.DISLIKE):
        return None
    stored_strength = stored_time % SECOND
    if stored_strength in STRENGTHS and stored_kind != Kind.NONE:
        if strength > stored_strength:
            time = max(time, stored_time)
        elif strength < stored_strength and export.is_part:
            return None
    return time - time % SECOND + strength


def _details(film: Film) -> dict[str, Any]:
    return {name: getattr(film, name) for name in ("title", "year", "genres", "imdb_id", "url")}


def _in_report(film: Film, found: Found) -> dict[str, Any]:
    title = f"{film.title} ({film.year})" if film.year else film.title
    candidates = {"could be": found.candidates} if found.candidates else {}
    return {"movie": found.movie, "title": title} | candidates
