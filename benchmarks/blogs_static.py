"""`related_files`: its time against `manage.py check`, and its ranking against that from HTML."""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from markdownify import markdownify

from benchmarks.blogs_data import NAMES, make_posts, read_links, read_posts, to_document
from benchmarks.harness import seconds, show, work_folder
from blogrec.engine import hybrid
from blogrec.engine.index import Index
from blogrec.engine.quality import DEPTH, ndcg
from tests.real_site import ROOT

RUNS = 5
FRONT_MATTER = ("title", "date", "tags")
SHORTCODE = '{{< figure src="/images/cover.png" class="wide rounded" loading="lazy" >}}'


def markdown_folder(name, posts):
    """Every third post starts with a shortcode, which would relate them all if it were read."""
    folder = work_folder() / f"markdown-{name}"
    if not folder.exists():
        draft = Path(tempfile.mkdtemp(dir=work_folder()))
        for row, post in enumerate(posts):
            head = [f"{key}: {json.dumps(post[key], ensure_ascii=False)}" for key in FRONT_MATTER]
            body = markdownify(post["html"], heading_style="atx", escape_misc=True)
            lines = ["---", *head, "---", SHORTCODE * (row % 3 == 0), body]
            (draft / f"post-{row:05}.md").write_text("\n".join(lines), encoding="utf-8")
        draft.rename(folder)
    return folder


def manage(*arguments, **variables):
    command = [sys.executable, ROOT / "manage.py", *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)


def cost(*arguments, **variables):
    """The seconds that a command takes, by the clock and of the processor."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    clock = seconds(lambda: manage(*arguments, **variables))
    return clock, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def speed():
    usual, large = (markdown_folder(size, make_posts(size, seed=0)) for size in (1_000, 10_000))
    commands = {
        "`manage.py check`": (["check"], ""),
        "1,000 posts": (["related_files", usual], "at most 3×"),
        "10,000 posts": (["related_files", large], ""),
    }
    with tempfile.TemporaryDirectory() as cache:
        first = cost("related_files", usual, NUMBA_CACHE_DIR=cache)
        runs = [
            [cost(*arguments, NUMBA_CACHE_DIR=cache) for arguments, _ in commands.values()]
            for _ in range(RUNS)
        ]
    check, *_ = medians = np.median(runs, axis=0)
    rows = [*zip(commands.items(), medians, strict=True), (("1,000, first run", ([], "")), first)]
    show("Run", "Clock", "Against `check`", "Processor", "Against `check`", "Target")
    for (label, (_, target)), times in rows:
        pairs = zip(times, check, strict=True)
        show(label, *(f"{time:.2f} s | {time / base:.1f}×" for time, base in pairs), target)


def quality():
    scores = {"From HTML": [], "From Markdown (target: as high)": []}
    for name in NAMES:
        posts = read_posts(name)
        linked = read_links(name, posts)
        from_html = hybrid.rank(Index.build(map(to_document, posts)), DEPTH).related
        from_markdown = np.full_like(from_html, -1)
        printed = manage("related_files", markdown_folder(name, posts)).stdout
        for path, others in json.loads(printed).items():
            from_markdown[int(path[5:10]), : len(others)] = [int(each[5:10]) for each in others]
        for row, lists in zip(scores.values(), (from_html, from_markdown), strict=True):
            row.append(ndcg(lists[list(linked)], linked.values()))
    show("nDCG@5", *NAMES, "mean")
    for label, row in scores.items():
        show(label, *(f"{score:.3f}" for score in [*row, statistics.mean(row)]))


if __name__ == "__main__":
    quality()
    speed()
