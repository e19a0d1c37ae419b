"""Redirects a second through /go, against the floor.

Usage: python -m benchmarks.services_routing

Mirrors and probes are cities of `city_pings.csv`. Requests come through a trusted proxy from 20,000
addresses, which are only looked up in tables. One mirror is down, by the reports of three probes.
"""

import csv
import random
import statistics
import threading
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import cycle

from mmdb_writer import MMDBWriter
from netaddr import IPSet

from benchmarks.harness import FLOOR, datasets, floor_server, show, temporary_site, wrk

TARGET = 0.75
PROBES, CLIENTS, NETWORKS = 40, 20_000, 2_000
ROUNDS, SECONDS, WARM_UP_SECONDS = 3, 2, 5
# Forty probes that each report every 20 seconds.
SECONDS_BETWEEN_REPORTS = 0.5


def table(name):
    with (datasets() / "services" / name).open() as file:
        return {row["city"]: row for row in csv.DictReader(file)}


def place(city):
    degrees = {name: float(city[name]) for name in ("latitude", "longitude")}
    return {"country": city["country"]} | degrees


def fill(site, cities, mirror_count, draw):
    """Returns each probe's report."""
    pings, names = table("city_pings.csv"), draw.sample(list(cities), mirror_count + PROBES)
    mirrors, probes = names[:mirror_count], names[mirror_count:]
    for name in mirrors:
        details = {"url": f"http://127.0.0.1/{name}/", "category": "mirror"} | place(cities[name])
        site.api("PUT", "services", details, service=name).raise_for_status()
    site.api("PUT", "categories/mirror", {"public": True}).raise_for_status()
    reports = []
    for number, name in enumerate(probes):
        site.api("PUT", f"callers/{name}", place(cities[name])).raise_for_status()
        seconds = {mirror: float(pings[name][mirror]) / 1_000 for mirror in mirrors}
        seconds |= {mirrors[0]: -1} if number < 3 else {}
        rows = [{"user": name, "service": s, "response_time": t} for s, t in seconds.items()]
        reports.append(rows * 3)
        site.api("POST", "measurements", reports[-1]).raise_for_status()
    site.run("rebuild", "services")
    return reports


def city_database(path, cities, networks, draw):
    """Each network is within three degrees of a city, so there are about as many places."""
    database = MMDBWriter(ip_version=4)
    for network in networks:
        found = place(draw.choice(list(cities.values())))
        country = {"iso_code": found.pop("country")}
        point = {name: degrees + draw.uniform(-3, 3) for name, degrees in found.items()}
        database.insert_network(
            IPSet([f"{network}.0.0/16"]), {"country": country, "location": point}
        )
    database.to_db_file(str(path))
    return str(path)


@contextmanager
def probes_reporting(site, reports):
    done = threading.Event()

    def report():
        for rows in cycle(reports):
            site.api("POST", "measurements", rows).raise_for_status()
            if done.wait(SECONDS_BETWEEN_REPORTS):
                return

    thread = threading.Thread(target=report)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def compare(label, site, floor_url, paths, background=nullcontext):
    """The two take turns, and the round with the median ratio is shown."""
    rounds = []
    for _ in range(ROUNDS):
        floor = wrk(floor_url, [FLOOR], duration=SECONDS)
        with background():
            load = wrk(site.url, paths, duration=SECONDS)
        rounds.append((load.rate / floor.rate, floor, load))
    ratio, floor, load = statistics.median_low(rounds)
    show(label, load, f"{floor.rate:,.0f}/s", f"{ratio:.2f}", TARGET)


def measure(mirror_count):
    draw, cities = random.Random(0), table("cities.csv")
    every_network = [f"{first}.{second}" for first in range(11, 224) for second in range(256)]
    networks = draw.sample(every_network, NETWORKS)
    paths = [
        f"/go/mirror/pool/main/package-{number}_1.0+1.deb"
        f"\t{draw.choice(networks)}.{draw.randrange(256)}.{draw.randrange(256)}"
        for number in range(CLIENTS)
    ]
    with temporary_site(RECSITE_TRUSTED_PROXIES="127.0.0.1") as site:
        # The mirrors' address is private, so the site does not check them.
        reports = fill(site.serve(), cities, mirror_count, draw)

        def both(floor_url, label):
            label = f"{mirror_count} mirrors, {label}"
            wrk(site.url, paths, duration=WARM_UP_SECONDS)
            compare(label, site, floor_url, paths)
            reporting = partial(probes_reporting, site, reports)
            compare(f"{label}, while probes report", site, floor_url, paths, reporting)

        with floor_server(site) as floor_url:
            both(floor_url, "by country")
            site.stop()
            path = site.folder / "city.mmdb"
            site.env["RECSITE_GEOIP_CITY"] = city_database(path, cities, networks, draw)
            site.serve()
            both(floor_url, "by city")


def main():
    show("/go", "Load", "The floor", "Ratio", "Target")
    for mirror_count in (12, 120):
        measure(mirror_count)


if __name__ == "__main__":
    main()
