"""The world as SVG paths, in the Equal Earth projection (Šavrič, Patterson and Jenny 2018)."""

import math
from functools import cache
from typing import Any, NamedTuple

lazy from countryinfo import CountryInfo

from recommender.services.serving.locations import country_name

# It leaves out Antarctica.
VIEW_BOX = "-1000 -490 2000 920"
RADIUS = 370
EARTH_RADIUS_KM = 6_371
LEAST_DOT = 3.5
LARGE_KM2 = 20_000
# A gap is not round, so it takes a larger disc to fill it.
GAP_ALLOWANCE = 1.5


class Outline(NamedTuple):
    country: str
    name: str
    path: str


def project(latitude: float, longitude: float) -> tuple[int, int]:
    theta = math.asin(math.sqrt(3) / 2 * math.sin(math.radians(latitude)))
    terms = (1.340264, 1), (-0.081106, 3), (0.000893, 7), (0.003796, 9)
    y = sum(factor * theta**power for factor, power in terms)
    slope = sum(power * factor * theta ** (power - 1) for factor, power in terms)
    x = 2 * math.radians(longitude) * math.cos(theta) / (math.sqrt(3) * slope)
    return round(RADIUS * x), round(-RADIUS * y)


@cache
def outlines() -> list[Outline]:
    """A country that has no outline in the package is a disc of its area.

    A large one lies beneath its neighbours, and so takes the shape of the gap between them.
    """
    beneath, shapes, dots = {}, {}, {}
    for facts in CountryInfo.all().values():
        if not (code := facts.get("ISO", {}).get("alpha2")) or not country_name(code):
            continue
        if features := (facts.get("geoJSON") or {}).get("features"):
            shapes[code] = _shape(features[0]["geometry"])
        elif facts.get("latlng"):
            area = facts.get("area") or 0
            if area > LARGE_KM2:
                beneath[code] = _disc(facts["latlng"], area * GAP_ALLOWANCE)
            else:
                dots[code] = _disc(facts["latlng"], area)
    paths = beneath | shapes | {code: path for code, path in dots.items() if code not in shapes}
    paths.pop("AQ", None)
    return [Outline(code, country_name(code), path) for code, path in paths.items()]


def _shape(geometry: dict[str, Any]) -> str:
    coordinates = geometry["coordinates"]
    polygons = [coordinates] if geometry["type"] == "Polygon" else coordinates
    rings = ([project(y, x) for x, y in ring] for polygon in polygons for ring in polygon)
    return "".join("M" + " ".join(f"{x},{y}" for x, y in ring) + "z" for ring in rings)


def _disc(centre: list[float], area_km2: float) -> str:
    x, y = project(*centre)
    r = round(max(RADIUS * math.sqrt(area_km2 / math.pi) / EARTH_RADIUS_KM, LEAST_DOT))
    return f"M{x - r},{y}a{r},{r} 0 1 0 {2 * r},0a{r},{r} 0 1 0 {-2 * r},0z"
