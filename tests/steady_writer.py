"""Writes at a steady rate, and checks that each acknowledged one is in the very next answer."""

import http.client
import json
import random
import threading
import time
import uuid
from contextlib import closing

from tests.real_site import wait_for

WRITES_PER_CHECK = 10


class SteadyWriter:
    """Each thread has two users who like the same private movies, so their overlap is known.

    `other_write`, if given, picks the route of a PUT that makes up eight writes in ten.
    It stops by itself after `seconds`.
    """

    def __init__(self, site, per_second, other_write=None, threads=4, seconds=600):
        self.site, self.key, self.other_write = site, site.key, other_write
        self.interval, self.seconds = threads / per_second, seconds
        self.overlaps = {uuid.uuid4().hex: 0 for _ in range(threads)}
        self.acknowledged = []
        self.answers = []
        # Each is a status and its Retry-After, or the name of a connection error.
        self.failures = []
        self.wrong = []
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._run, args=[pair]) for pair in self.overlaps]

    def __enter__(self):
        self._started = time.monotonic()
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()
        self.rate = len(self.acknowledged) / (time.monotonic() - self._started)

    @property
    def checked(self):
        return len(self.answers)

    def wait_for_answers(self):
        enough = self.checked + 4
        wait_for(lambda: self.checked >= enough, seconds=90)

    def _run(self, pair):
        with closing(http.client.HTTPConnection("127.0.0.1", self.site.port, timeout=60)) as link:
            self._write(pair, link)

    def _write(self, pair, link):
        chance, due = random.Random(pair), time.monotonic()
        for route in self._routes(pair, chance):
            # A write that was not acknowledged may have been stored, so it is repeated until it is.
            while True:
                due = max(due + self.interval, time.monotonic() - 1)
                if self._stop.wait(due - time.monotonic()) or due > self._started + self.seconds:
                    return
                if self._call(link, "PUT", route) is not None:
                    break
            self.acknowledged.append(route)
            if route.startswith(f"users/{pair}-b/"):
                self.overlaps[pair] += 1
                self._check(pair, link)

    def _routes(self, pair, chance):
        while True:
            movie = uuid.uuid4().hex
            for _ in range(WRITES_PER_CHECK - 2 if self.other_write else 0):
                yield self.other_write(chance)
            yield f"users/{pair}-a/likes/{movie}"
            yield f"users/{pair}-b/likes/{movie}"

    def _check(self, pair, link):
        # On a new connection, so that a write and its check often meet different workers.
        link.close()
        if body := self._call(link, "GET", f"users/{pair}-a/similar"):
            answer = json.loads(body)["results"]
            self.answers.append(answer)
            if answer != [{"user": f"{pair}-b", "score": self.overlaps[pair]}]:
                self.wrong.append((self.overlaps[pair], answer))

    def _call(self, link, method, route):
        try:
            link.request(
                method, f"/api/v1/{route}", headers={"Authorization": f"Bearer {self.key}"}
            )
            response = link.getresponse()
            body = response.read()
        except (OSError, http.client.HTTPException) as error:
            self.failures.append(type(error).__name__)
            link.close()
            return None
        if response.status < 300:
            return body
        self.failures.append((response.status, response.getheader("Retry-After")))
        return None
