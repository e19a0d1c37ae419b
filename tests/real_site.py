"""A site run as an operator runs it, in its own processes. The benchmarks use it too."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import requests

ROOT = Path(__file__).resolve().parent.parent
SITE_SETTINGS = ("RECSITE_", "DATABASE_URL", "CELERY_", "DJANGO_")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=60, pause=0.05):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} did not hold within {seconds} s")
        time.sleep(pause)
    return value


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


class RealSite:
    """With `postgres`, the URL of a server, the site gets a database of its own there."""

    def __init__(self, folder, postgres=None, broker=None, **variables):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data = self.folder / "data"
        self.program = [sys.executable, str(ROOT / "manage.py")]
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(SITE_SETTINGS)}
        self.env |= {"RECSITE_DATA_DIR": str(self.data), **variables}
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.server = None
        self._postgres = postgres
        self._database = f"recsite_{uuid.uuid4().hex}"
        if postgres:
            self._administer(f"CREATE DATABASE {self._database}")
            self.env["DATABASE_URL"] = urlsplit(postgres)._replace(path=self._database).geturl()
        if broker:
            self.env["CELERY_BROKER_URL"] = broker

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self.drop_database()

    def drop_database(self):
        if self._postgres:
            self._administer(f"DROP DATABASE {self._database} WITH (FORCE)")
            self._postgres = None

    def another_host(self, folder):
        """The same settings, with a data folder and a port of its own."""
        shared = {name: value for name, value in self.env.items() if name != "RECSITE_DATA_DIR"}
        return RealSite(folder, **shared)

    def run(self, *arguments, check=True, **options):
        command = [*self.program, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True, **options
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    def start(self, *arguments, **options):
        """Start a command and leave it running."""
        command = [*self.program, *map(str, arguments)]
        return subprocess.Popen(command, env=self.env, cwd=self.folder, **options)

    def serve(self, *options, ready=True):
        with (self.folder / "serve.log").open("w") as log:
            self.server = self.start("serve", "--port", self.port, *options, stdout=log, stderr=log)
        if ready:
            wait_for(self.is_ready, seconds=180, pause=0.02)
            wait_for(lambda: "Ctrl-C" in self.log, pause=0.005)
        return self

    def stop(self):
        if self.server:
            self.server.send_signal(signal.SIGINT)
            self.server.wait(30)
            self.server = None

    def is_ready(self):
        assert self.server.poll() is None, self.log
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/readyz", timeout=60).ok
        return False

    @property
    def log(self):
        return (self.folder / "serve.log").read_text()

    @property
    def password(self):
        return Path(re.search("the password in (.+)", self.log)[1]).read_text().strip()

    @cached_property
    def key(self):
        return self.run("create_key", "tests", "--scope", "write").stdout.strip()

    def api(self, method, route, body=None, /, **query):
        """Each call makes a new connection, so calls spread over the workers."""
        headers = {"Authorization": f"Bearer {self.key}"}
        url = f"{self.url}/api/v1/{route}"
        return requests.request(method, url, json=body, params=query, headers=headers, timeout=60)

    def sign_in(self, page):
        """Sign a browser tab in as the first administrator."""
        page.goto(f"{self.url}/admin/")
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", self.password)
        page.click("[type=submit]")
        page.wait_for_url("**/admin/")

    def processes(self):
        """Each process that `serve` has started, directly or not, with its parent."""
        listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True)
        parents = {int(pid): int(ppid) for pid, ppid in map(str.split, listing.splitlines())}
        found, level = {}, {self.server.pid}
        while level := {pid for pid, parent in parents.items() if parent in level}:
            found |= {pid: parents[pid] for pid in sorted(level)}
        return found

    def _administer(self, sql):
        with psycopg.connect(self._postgres, autocommit=True) as connection:
            connection.execute(sql)
