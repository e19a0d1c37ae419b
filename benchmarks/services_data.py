"""WS-DREAM, and generated callers, for the service benchmarks."""

import csv
import os

import numpy as np

from benchmarks.harness import datasets, work_folder
from recommender.services.engine.history import Calls
from recommender.services.serving.entity_index import CallerRecord, ServiceRecord
from recommender.services.serving.locations import Location, parse_asn, parse_country
from recommender.services.serving.trained import DataSet
from tests.real_site import RealSite


def wsdream(name):
    return datasets() / "services" / name


def columns(name):
    """A CSV of numbers, column by column."""
    return np.loadtxt(wsdream(name), delimiter=",", skiprows=1).T


def kept_site(name):
    """A site on SQLite that later runs find again, since training it is slow."""
    return RealSite(work_folder() / f"services-{name}")


def import_wsdream(site, measurements, *options):
    lists = "--users", wsdream("userlist.txt"), "--services", wsdream("wslist.txt")
    site.run("import_measurements", measurements, *lists, *options)


def open_in_this_process(site):
    """The site's live `Predictor`."""
    import django

    os.environ.update(site.env, DJANGO_SETTINGS_MODULE="recsite.settings")
    django.setup()
    from recommender.services.constants import SERVICES
    from recsite.core.snapshots import live

    with live.serving(SERVICES) as predictor:
        return predictor


def wsdream_dataset(users, services, seconds):
    """Response times with WS-DREAM's callers and services, with no database."""
    callers = [
        CallerRecord(int(key), key, _location(*place)) for key, *place in _list("userlist.txt")
    ]
    offered = {
        int(key): ServiceRecord(int(key), key, _location(*place), url, provider)
        for key, url, provider, *place in _list("wslist.txt")
    }
    wanted = [
        offered.get(key, ServiceRecord(key, str(key)))
        for key in np.unique(services).astype(int).tolist()
    ]
    return DataSet.gather(callers, wanted, calls_of(users, services, seconds))


def generated_dataset(caller_count, regions=100, services=1_000, each=30):
    """Callers in the same regions whatever their number. Time grows with distance."""
    world = np.random.default_rng(0)
    homes, hosts = (world.uniform((-60, -180), (60, 180), (n, 2)) for n in (regions, services))
    typical = (
        world.lognormal(-2, 0.7, services) + np.linalg.norm(homes[:, None] - hosts, axis=2) / 500
    )
    random = np.random.default_rng(caller_count)
    users = np.repeat(np.arange(caller_count), each)
    called = np.concatenate(
        [random.choice(services, each, replace=False) for _ in range(caller_count)]
    )
    seconds = typical[users % regions, called] * random.lognormal(0, 0.2, len(users))
    callers = [
        CallerRecord(
            key,
            str(key),
            Location(f"10.{home}.0.{key // regions % 250}", 64512 + home, "", *homes[home]),
        )
        for key in range(caller_count)
        for home in [key % regions]
    ]
    offered = [
        ServiceRecord(key, str(key), Location("", None, "", *hosts[key])) for key in range(services)
    ]
    return DataSet.gather(callers, offered, calls_of(users, called, seconds))


def calls_of(users, services, seconds):
    values = np.column_stack([seconds, np.full(len(seconds), np.nan)])
    ids = users.astype(np.int32), services.astype(np.int32)
    return Calls(*ids, np.zeros(len(seconds)), np.ones(len(seconds), bool), values)


def _list(name):
    with wsdream(name).open(encoding="cp1252", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t"))[2:]
    return [[None if cell == "null" else cell for cell in row] for row in rows]


def _location(ip, country, _, asn, latitude, longitude):
    point = [each and float(each) for each in (latitude, longitude)]
    return Location(ip or "", asn and parse_asn(asn), parse_country(country), *point)
