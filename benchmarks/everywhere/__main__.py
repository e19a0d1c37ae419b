"""Times every route, page, command and Python call, on a small site and on a large one."""

import argparse
import json
import random
import statistics
import subprocess
import uuid
from collections import defaultdict

import pandas as pd
import requests

from benchmarks.everywhere import interfaces
from benchmarks.everywhere.sites import LARGE, SMALL, imports, site_of
from benchmarks.harness import seconds, show

ROUNDS, COMMAND_ROUNDS = 7, 3
MOST_SLOWDOWN, INSTANT_SECONDS, MOST_TIMES_CHECK = 3, 0.05, 3
SIGN_IN = """
from django.test import Client
from django.contrib.auth.models import User
client = Client()
client.force_login(User.objects.get(), backend="django.contrib.auth.backends.ModelBackend")
print(client.session.session_key, Job.objects.first().pk)
"""
TIME_CALLS = """
import json, sys, timeit
from recsite.core.snapshots import live
from recommender.movies.constants import MOVIES
with live.serving(MOVIES) as recommender:
    calls = [compile("recommender." + call, "", "eval") for call in json.load(sys.stdin)]
    names = {"recommender": recommender}
    print(json.dumps([timeit.timeit(lambda: eval(call, names), number=1) for call in calls]))
"""


class Timer:
    def __init__(self, size):
        self.size, self.site = size, site_of(size)
        self.times = defaultdict(list)
        self.movies = pd.read_csv(self.site.folder / "movies.csv")["movie"].tolist()
        self.job = None

    def draw(self):
        size, pick = self.size, random.randrange
        names = {
            "user": f"u{pick(size.users)}",
            "user_key": 1 + pick(size.users),
            "movie": random.choice(self.movies),
            "caller": f"c{pick(size.callers)}",
            "service": f"s{pick(size.services)}",
            "post": pick(size.posts),
            "key": 1 + pick(100),
            "new": uuid.uuid4().hex,
            "job": self.job,
            "site": self.site.url,
        }

        def fill(text):
            for name, value in names.items():
                text = text.replace(f"{{{name}}}", str(value))
            return text

        return fill

    def command(self, name, arguments):
        def run():
            process = self.site.start(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            complaint = process.communicate()[1]
            assert process.returncode == 0, complaint

        self.times[name].append(seconds(run))

    def load(self):
        if not (loaded := self.site.folder / "loaded").exists():
            for arguments in imports(self.size):
                self.command(f"whole: {arguments[0]}", arguments)
            loaded.touch()

    def http(self):
        site, link = self.site, requests.Session()
        session, self.job = site.run("shell", "-v0", "-c", SIGN_IN).stdout.split()
        link.headers.update(
            {"Authorization": f"Bearer {site.key}", "Content-Type": "application/json"}
        )
        link.cookies["recsite_session"] = session

        def ask(name, method, path, **options):
            def send():
                response = link.request(
                    method, f"{site.url}/{path}", allow_redirects=False, **options
                )
                good = [302] if path.startswith("go/") else range(200, 300)
                assert response.status_code in good, (name, response.text[:300])

            self.times[name].append(seconds(send))

        for fill in (self.draw() for _ in range(ROUNDS)):
            for route, body in interfaces.ROUTES:
                method, path = fill(route).split()
                ask(route, method, f"api/v1/{path}", data=body and fill(json.dumps(body)))
            for route, name, content in interfaces.UPLOADS:
                upload = {
                    "files": {"file": (name, fill(content))},
                    "headers": {"Content-Type": None},
                }
                ask(f"POST {route}", "POST", f"api/v1/{fill(route)}", **upload)
            for page in interfaces.PAGES:
                ask(f"/{page}", "GET", fill(page))

    def commands(self):
        for fill in (self.draw() for _ in range(COMMAND_ROUNDS)):
            for line in interfaces.READING_COMMANDS:
                self.command(f"command: {line}", fill(line).split())

    def python(self):
        fills = [self.draw() for _ in range(100)]
        calls = json.dumps([fill(call) for fill in fills for call in interfaces.PYTHON_CALLS])
        taken = json.loads(self.site.run("shell", "-v0", "-c", TIME_CALLS, input=calls).stdout)
        for call, each in zip(interfaces.PYTHON_CALLS * len(fills), taken, strict=True):
            self.times[f"python: {call}"].append(each)

    def whole(self):
        for line in interfaces.WHOLE_COMMANDS:
            self.command(f"whole: {line}", line.split())


def report(small, large):
    """Worst first. A row is marked if it misses its target."""
    check = large.get("command: check")
    show("What", "Small, ms", "Large, ms", "Ratio", "")
    for name in sorted(small.keys() & large.keys(), key=lambda each: -large[each]):
        ratio = large[name] / small[name]
        is_slow = ratio > MOST_SLOWDOWN and large[name] > INSTANT_SECONDS
        if name.startswith("command"):
            is_slow |= large[name] > MOST_TIMES_CHECK * check
        mark = "SLOW" if is_slow and not name.startswith("whole") else ""
        show(name, f"{small[name] * 1e3:,.2f}", f"{large[name] * 1e3:,.2f}", f"{ratio:.1f}", mark)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["http", "commands", "python", "whole"])
    parts, medians = parser.parse_args().parts, []
    for size in (SMALL, LARGE):
        timer = Timer(size)
        timer.load()
        with timer.site as site:
            site.serve("--only", "web", "--workers", 1)
            for part in parts:
                getattr(timer, part)()
        medians.append({name: statistics.median(times) for name, times in timer.times.items()})
    report(*medians)


if __name__ == "__main__":
    main()
