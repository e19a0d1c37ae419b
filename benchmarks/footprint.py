"""What a small site costs: its memory while idle, and the time of its first start."""

import argparse
import statistics
import tempfile
import time

import psutil

from benchmarks.harness import datasets, seconds, show, temporary_site, work_folder

MB = 1e6
# Long enough for the jobs that follow a first start, and for their workers to go back to rest.
REST_SECONDS = 60


def idle_memory():
    """PSS counts a shared page once, split among the processes that share it."""
    with temporary_site() as site:
        site.run("import_posts", "go", datasets() / "blogs/go.jsonl")
        site.serve("--workers", 2)
        posts = site.api("GET", "blogs/go/posts", limit=100).json()["results"]
        for post in posts:
            assert site.api("GET", "blogs/go/related", url=post["url"]).json()["results"]
        time.sleep(REST_SECONDS)
        processes = map(psutil.Process, [site.server.pid, *site.processes()])
        sizes = [process.memory_full_info().pss / MB for process in processes]
    each = ", ".join(f"{size:.0f}" for size in sizes)
    show("One blog, idle", f"{sum(sizes):.0f} MB in {len(sizes)} processes", each)


def first_start(label, *options):
    """Until the site is ready and has greeted, with no kernel compiled beforehand."""
    with (
        tempfile.TemporaryDirectory(dir=work_folder()) as cache,
        temporary_site(NUMBA_CACHE_DIR=cache) as site,
    ):
        check = statistics.median(seconds(lambda: site.run("check")) for _ in range(5))
        taken = seconds(lambda: site.serve(*options))
    show(label, f"{taken:.1f} s", f"{taken / check:.1f}× `check`, which takes {check:.2f} s")


PARTS = {
    "memory": idle_memory,
    "empty": lambda: first_start("First start of an empty site"),
    "demo": lambda: first_start("First start of the demo", "--demo"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    for part in parser.parse_args().parts:
        PARTS[part]()


if __name__ == "__main__":
    main()
