"""What the benchmarks share: data, a site to measure, wrk, the floor, and the report."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.real_site import ROOT, RealSite, free_port, wait_for

CONNECTIONS = 16
FLOOR = "/api/v1/floor"
PICK_A_PATH = """
local paths = {}
function init(args)
  for line in io.lines(args[1]) do
    local path, client = line:match("([^\\t]*)\\t?(.*)")
    wrk.headers["X-Forwarded-For"] = client ~= "" and client or nil
    paths[#paths + 1] = wrk.format("GET", path)
  end
  math.randomseed(os.time())
end
function request() return paths[math.random(#paths)] end
function done(summary, latency)
  local e = summary.errors
  print(string.format("RESULT %f %f %f %d", summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    e.connect + e.read + e.write + e.status + e.timeout))
end
"""


class Load(NamedTuple):
    rate: float
    p50_ms: float
    p99_ms: float
    errors: int

    def __str__(self):
        latency = f"p50 {self.p50_ms:.1f} ms, p99 {self.p99_ms:.1f} ms"
        return f"{self.rate:,.0f}/s, {latency}, {self.errors} errors"


def datasets():
    if not os.environ.get("RECSITE_DATASETS"):
        sys.exit("Set RECSITE_DATASETS to the folder of data sets.")
    return Path(os.environ["RECSITE_DATASETS"]).resolve()


def work_folder():
    """Where generated data is kept between runs."""
    folder = Path(os.environ.get("RECSITE_BENCHMARK_DIR", ROOT / "benchmark-data")).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def generated_likes(users, suffix):
    """A `.csv` or `.npz` of generated likes."""
    path = work_folder() / f"likes-{users}{suffix}"
    if not path.exists():
        draft = path.with_stem("draft")
        generator = datasets().parent / "tools" / "make_likes.py"
        subprocess.run([sys.executable, generator, str(users), draft], check=True)
        draft.rename(path)
    return path


@contextmanager
def temporary_site(**variables):
    """An empty site: on Postgres if DATABASE_URL names a server, else on SQLite."""
    with (
        tempfile.TemporaryDirectory(dir=work_folder()) as folder,
        RealSite(
            folder, os.environ.get("DATABASE_URL"), os.environ.get("CELERY_BROKER_URL"), **variables
        ) as site,
    ):
        yield site


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def wrk(url, paths, key=None, duration=5, connections=CONNECTIONS):
    """GET paths at random from a server of our own. After a tab may stand a client's address."""
    with tempfile.TemporaryDirectory() as folder:
        script, listing = Path(folder, "pick.lua"), Path(folder, "paths")
        script.write_text(PICK_A_PATH)
        listing.write_text("\n".join(paths))
        header = ["-H", f"Authorization: Bearer {key}"] if key else []
        options = ["-t1", f"-c{connections}", f"-d{duration}s", "--timeout", "30s", "-s", script]
        printed = subprocess.check_output(["wrk", *options, *header, url, "--", listing], text=True)
    rate, p50, p99, errors = re.search(r"RESULT (.*)", printed)[1].split()
    return Load(float(rate), float(p50), float(p99), int(errors))


@contextmanager
def floor_server(site, middleware="usual"):
    """The address of `benchmarks.floor`, warmed up."""
    port = free_port()
    command = [sys.executable, "-m", "benchmarks.floor", str(port), middleware]
    server = subprocess.Popen(command, env=site.env, cwd=ROOT)
    try:
        url = f"http://127.0.0.1:{port}"
        wait_for(lambda: subprocess.run(["curl", "-sfo", os.devnull, url + FLOOR]).returncode == 0)
        wrk(url, [FLOOR], duration=1)
        yield url
    finally:
        server.terminate()
        server.wait()


def floor(site, duration=5):
    """The load that a DRF view with one `SELECT 1` carries, on this site's server and database."""
    with floor_server(site) as url:
        return wrk(url, [FLOOR], duration=duration)


def show(*cells):
    """Print a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
