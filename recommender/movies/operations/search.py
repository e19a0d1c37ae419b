"""Finding movies in the catalogue, by title and by the filters that ranked answers take."""

import re
from collections.abc import Iterable

from django.db.models import Case, Q, QuerySet, Value, When

from recommender.movies.models import Alias, Movie
from recommender.movies.operations import folding, titles

TRAILING_YEAR = re.compile(r"(.+?)[\s,]+\(?([12]\d{3})\)?")
# More say nothing more, and SQLite limits the depth of an expression.
MOST_WORDS = 20


def listed(among: QuerySet[Movie] | None = None) -> QuerySet[Movie]:
    """Every movie but those that have been merged away, and only wait for their job."""
    movies = Movie.objects.all() if among is None else among
    return movies.exclude(public_id__in=Alias.objects.values("public_id"))


def matching(text: str, among: QuerySet[Movie] | None = None) -> QuerySet[Movie]:
    """Movies with this id, or with all of these words in their title, the best fit first.

    Each has a `fit`, which is 0 for an id and grows as the title resembles the text less.
    """
    if not (text := text.strip()):
        return listed(among).annotate(fit=Value(0)).order_by("pk")
    merged = Alias.objects.filter(public_id=text).values("movie")
    dated = TRAILING_YEAR.fullmatch(text)
    same, loosely_same = _titled(text)
    if dated:
        same_then, loosely_same_then = (each & Q(year=dated[2]) for each in _titled(dated[1]))
        same, loosely_same = same | same_then, loosely_same | loosely_same_then
    fits = [
        Q(public_id=text) | Q(imdb_id=text.lower()) | Q(pk__in=merged),
        same,
        loosely_same,
        _with_words(text, " {} "),
        _with_words(text, " {}"),
    ]
    found = listed(among).filter(fits[0] | same | loosely_same | _with_words(text, "{}"))
    fit = Case(*(When(each, then=rank) for rank, each in enumerate(fits)), default=len(fits))
    return found.annotate(fit=fit).order_by("fit", "pk")


def filtered(
    movies: QuerySet[Movie],
    *,
    genres: Iterable[str] = (),
    exclude_genres: Iterable[str] = (),
    tags: Iterable[str] = (),
    exclude_tags: Iterable[str] = (),
    year_from: int | None = None,
    year_to: int | None = None,
    exclude: Iterable[str] = (),
    available: bool | None = None,
) -> QuerySet[Movie]:
    kept = Q(*_labelled("genre", genres), _connector=Q.OR) & Q(*_labelled("tag", tags))
    bounds = {"year__gte": year_from, "year__lte": year_to, "available": available}
    kept &= Q(**{lookup: value for lookup, value in bounds.items() if value is not None})
    left_out = _labelled("genre", exclude_genres) + _labelled("tag", exclude_tags)
    if ids := list(exclude):
        merged = Alias.objects.filter(public_id__in=ids).values("movie")
        left_out += [Q(public_id__in=ids), Q(pk__in=merged)]
    return movies.filter(kept).exclude(Q(*left_out, _connector=Q.OR))


def _titled(text: str) -> tuple[Q, Q]:
    return (
        Q(folded_title__contains=f"={titles.title_key(text)}="),
        Q(folded_title__contains=f"~{titles.loose_key(text)}~"),
    )


def _with_words(text: str, pattern: str) -> Q:
    """A year counts as a word of the title, whether or not the catalogue writes it there."""
    if not (words := titles.plain_words(text)[:MOST_WORDS]):
        return Q(title__contains=text)
    tests = []
    for word in words:
        test = Q(folded_title__contains=pattern.format(word))
        tests.append(test | Q(year=word) if re.fullmatch("[12][0-9]{3}", word) else test)
    return Q(*tests)


def _labelled(sort: str, names: Iterable[str]) -> list[Q]:
    return [
        Q(folded_labels__contains=folding.folded_label(sort, name))
        for name in names
        if name.strip()
    ]
