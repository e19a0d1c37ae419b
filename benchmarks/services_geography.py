"""The delay that our pick adds to the best mirror's, on real pings between 215 cities.

Each draw takes 12 cities as mirrors and 40 as probes, and every other city asks.

Usage: python -m benchmarks.services_geography [engine] [site] [thin] [--draws 40] [--first-seed 0]

`engine` leaves the database out. `site` imports each draw with the commands, and asks the live
model. `thin` tries few probes, and mirrors whose place is unknown. Settings were chosen on the
draws from seed 1000 on.
"""

import argparse
import csv
import io

import numpy as np

from benchmarks.harness import show, temporary_site
from benchmarks.services_data import calls_of, wsdream
from recommender.services.engine.geography import globe
from recommender.services.engine.model import MetricModel
from recommender.services.serving.entity_index import CallerRecord, ServiceRecord
from recommender.services.serving.locations import Location
from recommender.services.serving.predictor import Predictor
from recommender.services.serving.trained import DataSet, TrainedModel

MIRRORS, PROBES = 12, 40
# The most that our added delay may be, as a share of the nearest mirror's.
TARGETS = {"coordinates": 0.68, "countries": 1.0}


class Cities:
    def __init__(self):
        with wsdream("cities.csv").open() as file:
            self.places = [
                Location("", None, row["country"], float(row["latitude"]), float(row["longitude"]))
                for row in csv.DictReader(file)
            ]
        columns = range(1, len(self.places) + 1)
        pings = np.loadtxt(wsdream("city_pings.csv"), delimiter=",", skiprows=1, usecols=columns)
        self.seconds = pings / 1e3
        points = globe.points(np.array([(*place[3:], 0) for place in self.places]))
        self.km = globe.distances(points[:, None], points)

    def draw(self, seed, probes):
        """Mirrors, probes and clients."""
        order = np.random.default_rng(seed).permutation(len(self.places))
        return np.split(order, [MIRRORS, MIRRORS + probes])

    def place(self, city, known):
        whole = self.places[city]
        return {"coordinates": whole, "countries": Location(country=whole.country)}.get(
            known, Location()
        )

    def calls(self, probes, mirrors):
        """A time of 0 means that it was not measured."""
        pairs = [(probe, mirror) for probe in probes for mirror in mirrors]
        return [(*pair, self.seconds[pair]) for pair in pairs if self.seconds[pair]]


def through_the_site(cities, mirrors, probes, clients, known, mirrors_known):
    """(clients, mirrors, 3): prediction, low and high."""

    def places(noun, some, how):
        return [(noun, *Location._fields), *((each, *cities.place(each, how)) for each in some)]

    tables = {
        "calls.csv": [("user", "service", "response_time"), *cities.calls(probes, mirrors)],
        "users.csv": places("user", [*probes, *clients], known),
        "services.csv": places("service", mirrors, mirrors_known),
        "asked.csv": [("user", "service"), *((c, m) for c in clients for m in mirrors)],
    }
    with temporary_site() as site:
        for name, rows in tables.items():
            with (site.folder / name).open("w", newline="") as file:
                csv.writer(file).writerows(rows)
        lists = "--users", "users.csv", "--services", "services.csv"
        site.run("import_measurements", "calls.csv", *lists)
        rows = list(csv.reader(io.StringIO(site.run("predict_qos", "asked.csv").stdout)))[1:]
    return np.array([row[2:5] for row in rows], float).reshape(len(clients), len(mirrors), 3)


def through_the_engine(cities, mirrors, probes, clients, known, mirrors_known):
    callers = [CallerRecord(each, str(each), cities.place(each, known)) for each in probes]
    services = [
        ServiceRecord(each, str(each), cities.place(each, mirrors_known)) for each in mirrors
    ]
    dataset = DataSet.gather(
        callers, services, calls_of(*np.array(cities.calls(probes, mirrors)).T)
    )
    predictor = Predictor(TrainedModel.learn(dataset, lambda _, data: MetricModel.fit(data, {})))
    ids = [each.id for each in services]
    profiles = (predictor.stranger(cities.place(client, known)) for client in clients)
    return np.array([[row[:3] for row in predictor.predict(each, ids)] for each in profiles])


def study(cities, answer, seeds, known, probe_count=PROBES, mirrors_known="coordinates"):
    figures = []
    for seed in seeds:
        mirrors, probes, clients = cities.draw(seed, probe_count)
        answers = answer(cities, mirrors, probes, clients, known, mirrors_known)
        predictions, low, high = np.moveaxis(answers, 2, 0)
        truth = cities.seconds[np.ix_(clients, mirrors)]
        added = truth - truth.min(axis=1, keepdims=True)
        picks = predictions.argmin(axis=1), cities.km[np.ix_(clients, mirrors)].argmin(axis=1)
        delays = [added[np.arange(len(clients)), pick].mean() * 1e3 for pick in picks]
        figures.append((*delays, np.mean((low <= truth) & (truth <= high))))
    ours, nearest, coverage = np.mean(figures, axis=0)
    scores = f"{ours:.1f}", f"{nearest:.1f}", f"{ours / nearest:.2f}", f"{coverage:.1%}"
    is_usual = (probe_count, mirrors_known) == (PROBES, "coordinates")
    target = f"at most {TARGETS[known]}; 85% to 95%" if is_usual else ""
    show(probe_count, known, mirrors_known, *scores, target)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("steps", nargs="*", default=["engine"])
    parser.add_argument("--draws", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=0)
    options, cities = parser.parse_args(), Cities()
    seeds = range(options.first_seed, options.first_seed + options.draws)
    scores = "Added ms", "Nearest's", "Ratio", "Coverage", "Target"
    show("Probes", "Callers have", "Mirrors have", *scores)
    for step in options.steps:
        if step == "thin":
            study(cities, through_the_engine, seeds, "countries", mirrors_known="nothing")
            for mirrors_known in ("coordinates", "nothing"):
                study(cities, through_the_engine, seeds, "countries", 5, mirrors_known)
        else:
            answer = {"site": through_the_site, "engine": through_the_engine}[step]
            for known in TARGETS:
                study(cities, answer, seeds, known)


if __name__ == "__main__":
    main()
