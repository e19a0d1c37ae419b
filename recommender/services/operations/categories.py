"""Categories, and which of them anybody may be redirected through."""

from collections import Counter
from collections.abc import Iterable
from urllib.parse import urlsplit

from django.db.models import Count, QuerySet

from recommender.services.constants import ROUTING, SERVICES
from recommender.services.models import Category, CheckStatus, Service
from recommender.services.serving.addresses import BaseUrl
from recsite.core.errors import NotFoundError, UserError
from recsite.core.ids import check_id
from recsite.core.snapshots import changes


def get(name: str) -> Category:
    """One that only services name has no row, and is not public."""
    if stored := Category.objects.filter(name=name.casefold()).first():
        return stored
    if not members([name.casefold()]).exists():
        raise NotFoundError(f"No service has the category {name!r}.")
    return Category(name=name.casefold())


def every() -> list[Category]:
    stored = {each.name: each for each in Category.objects.all()}
    names = {*stored, *map(str.casefold, _spellings())}
    return [stored.get(name) or Category(name=name) for name in sorted(names)]


def sizes() -> Counter[str]:
    found: Counter[str] = Counter()
    for spelling, count in Service.objects.values_list("category").annotate(Count("pk")):
        found[spelling.casefold()] += count
    return found


def public() -> dict[str, str]:
    """The check path of each public category."""
    return dict(Category.objects.filter(public=True).values_list("name", "check_path"))


def members(names: Iterable[str]) -> QuerySet[Service]:
    """SQL's case folding is not Python's, so the spellings in use are matched here."""
    wanted = set(names)
    spellings = [each for each in _spellings() if each.casefold() in wanted] if wanted else []
    return Service.objects.filter(category__in=spellings).order_by("pk")


def describe(name: str, public: bool = False, check_path: str = "") -> Category:
    name = name.casefold()
    if public:
        check_id("category", name)
    require_check_path(check_path)
    with changes.writing(SERVICES) as entry:
        entry.touch(ROUTING, [name])
        if not public:
            # Checks stop, so what they last said would be stale when they start again.
            CheckStatus.objects.filter(service__in=members([name])).delete()
        given = {"public": public, "check_path": check_path}
        return Category.objects.update_or_create(name=name, defaults=given)[0]


def require_check_path(check_path: str) -> None:
    try:
        if urlsplit(check_path).netloc:
            raise ValueError(check_path)
        BaseUrl("", "").to_check(check_path)
    except ValueError:
        raise UserError(
            "A check path goes after each service's URL, as in status.txt. It has no host, and"
            " cannot lead upwards."
        ) from None


def _spellings() -> list[str]:
    return list(Service.objects.exclude(category="").values_list("category", flat=True).distinct())
