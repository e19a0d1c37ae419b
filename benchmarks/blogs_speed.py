"""Related posts: ranking against the peer, growth with size, one new post, and the public route.

python -m benchmarks.blogs_speed [ranking] [compiling] [growth] [update] [route]
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlencode

from benchmarks.blogs_data import NAMES, make_posts, peer_lists, read_posts, to_document
from benchmarks.harness import floor, seconds, show, temporary_site, work_folder, wrk
from blogrec import limits
from blogrec.engine import hybrid
from blogrec.engine.index import Index

PARTS = ["ranking", "compiling", "growth", "update", "route"]
# Run inside the site, to time both ways with no process start and no wait for the queue.
TIME_UPDATES = """
import json, statistics, time
from blogrec.importing import files
from blogrec.operations import blogs, builds
from blogrec.constants import BLOGS
from recsite.core.snapshots import rebuilds
from recsite.core.progress import Progress

def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start

def add(post):
    files.publish("big", [post | {"date": None}])
    assert builds.update_quickly(blogs.get("big"), Progress())

first, *posts = json.load(open("new.json"))
add(first)
print(timed(rebuilds.rebuild, BLOGS, Progress()), statistics.median(timed(add, p) for p in posts))
"""
TIME_FIRST_RANKING = """
import time
from benchmarks.blogs_speed import our_lists, read_posts

posts, start = read_posts("go"), time.process_time()
our_lists(posts)
print(time.process_time() - start)
"""


def our_lists(posts):
    return hybrid.rank(Index.build(map(to_document, posts)), limits.RELATED_POSTS)


def posts_file(count):
    path = work_folder() / f"posts-{count}.jsonl"
    if not path.exists():
        with (draft := path.with_suffix(".draft")).open("w") as out:
            out.writelines(json.dumps(post) + "\n" for post in make_posts(count, seed=count))
        draft.rename(path)
    return path


def read_file(count):
    with posts_file(count).open() as lines:
        return list(map(json.loads, lines))


def ranking(size):
    show("From HTML to lists", "Peer", "Recsite", "Ratio", "Target")
    blogs = {name: read_posts(name) for name in NAMES}
    blogs |= {f"{count:,} generated": read_file(count) for count in (size // 10, size)}
    for warm_up in (our_lists, peer_lists):
        warm_up(blogs["go"][:20])
    for name, posts in blogs.items():
        theirs, ours = (seconds(partial(rank, posts)) for rank in (peer_lists, our_lists))
        target = "3×" if "generated" in name else ""
        show(name, f"{theirs:.2f} s", f"{ours:.2f} s", f"{theirs / ours:.1f}×", target)


def compiling(_):
    with tempfile.TemporaryDirectory() as empty:
        variables = os.environ | {"NUMBA_CACHE_DIR": empty}
        taken = subprocess.check_output([sys.executable, "-c", TIME_FIRST_RANKING], env=variables)
    show("The first ranking of go, with an empty cache", f"{float(taken):.1f} s of processor time")


def growth(size):
    show("Posts", "import_posts, lists included", "Peak memory so far")
    our_lists(read_posts("go")[:20])
    for count in (size // 10, size, size * 10):
        path = posts_file(count)
        with temporary_site() as site:
            site.run("rebuild", "blogs")
            taken = seconds(partial(site.run, "import_posts", "big", path))
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        show(
            f"{count:,}",
            f"{taken:.1f} s",
            f"{peak / (2**30 if sys.platform == 'darwin' else 2**20):.2f} GB",
        )


@contextmanager
def site_with(size):
    with temporary_site() as site:
        site.run("import_posts", "big", posts_file(size))
        yield site


def update(site):
    posts = [post | {"url": f"{post['url']}new"} for post in make_posts(12, seed=time.time_ns())]
    (site.folder / "new.json").write_text(json.dumps(posts))
    whole, one = map(float, site.run("shell", "-v0", "-c", TIME_UPDATES).stdout.split())
    show(
        "Full rebuild",
        f"{whole:.2f} s",
        "One new post",
        f"{one:.3f} s",
        f"1/{whole / one:.0f}",
        "Target 1/10",
    )


def route(site, size):
    queries = (urlencode({"url": f"https://blog.example/{n}/"}) for n in range(size))
    paths = [f"/api/v1/blogs/big/related?{query}" for query in queries]
    lowest = floor(site, duration=4)
    site.serve("--only", "web")
    wrk(site.url, paths[:20], duration=3)
    load = wrk(site.url, paths, duration=4)
    show("Floor", lowest, "Related", load, f"{load.rate / lowest.rate:.2f}", "Target 0.6")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--posts", type=int, default=10_000, help="growth goes to ten times this")
    options = parser.parse_args()
    for part in (ranking, compiling, growth):
        if part.__name__ in options.parts:
            part(options.posts)
    if {"update", "route"} & set(options.parts):
        with site_with(options.posts) as site:
            if "update" in options.parts:
                update(site)
            if "route" in options.parts:
                route(site, options.posts)


if __name__ == "__main__":
    main()
