"""A small generated data set: offices around the world that time mirrors and API regions."""

import numpy as np
from django.utils import timezone

from recommender.services.importing import demo_checks, measurements
from recommender.services.importing.formats.rows import read_rows
from recommender.services.models import Caller, Service
from recommender.services.operations import catalogue, categories, region_names

# Addresses are private ones, and AS numbers are from the range kept for examples.
CITIES = {
    "berlin": ("DE", 52.5, 13.4),
    "london": ("GB", 51.5, -0.1),
    "new-york": ("US", 40.7, -74.0),
    "seattle": ("US", 47.6, -122.3),
    "sao-paulo": ("BR", -23.6, -46.6),
    "tokyo": ("JP", 35.7, 139.7),
    "sydney": ("AU", -33.9, 151.2),
    "nairobi": ("KE", -1.3, 36.8),
}
HOSTED = {
    "mirror": ("berlin", "london", "new-york", "seattle", "sao-paulo", "tokyo", "sydney"),
    "api": ("london", "seattle", "tokyo"),
}
CALLERS_PER_CITY, CALLS_PER_PAIR = 3, 4
# One service is throttled from one city, and one mostly fails from another.
THROTTLED, UNRELIABLE = ("nairobi", "mirror", "london"), ("sydney", "mirror", "tokyo")


def create() -> None:
    random, rows = np.random.default_rng(4), []
    services = {
        f"https://{category}-{city}.demo.example/": (category, city)
        for category, cities in HOSTED.items()
        for city in cities
    }
    for number, city in enumerate(CITIES):
        for seat in range(1, CALLERS_PER_CITY + 1):
            caller = f"demo-{city}-{seat}"
            network = {"ip": f"10.{number + 1}.0.{seat}", "asn": 64496 + number}
            catalogue.describe(Caller, caller, _place(city) | network)
            for service, (category, host) in services.items():
                if random.random() < 0.7:
                    rows += [
                        {"user": caller, "service": service} | _call(city, category, host, random)
                        for _ in range(CALLS_PER_PAIR)
                    ]
        members = [f"demo-{city}-{seat}" for seat in range(1, CALLERS_PER_CITY + 1)]
        region_names.rename(members, "", city.replace("-", " ").title())
    for service, (category, city) in services.items():
        catalogue.describe(Service, service, _place(city) | {"category": category})
    measurements.store_now(read_rows(rows).dated(timezone.now()))
    categories.describe("mirror", public=True)
    demo_checks.create_history("mirror")


def _place(city: str) -> dict[str, object]:
    return dict(zip(("country", "latitude", "longitude"), CITIES[city], strict=True))


def _call(city: str, category: str, host: str, random: np.random.Generator) -> dict[str, object]:
    north, east = np.abs(np.subtract(CITIES[city][1:], CITIES[host][1:]))
    seconds = 0.02 + np.hypot(north, min(east, 360 - east)) / 500
    seconds *= random.lognormal(0, 0.12) * (8 if (city, category, host) == THROTTLED else 1)
    fails = random.random() < (0.9 if (city, category, host) == UNRELIABLE else 0.02)
    return {"response_time": round(seconds, 3), "throughput": round(900 / seconds), "ok": not fails}
