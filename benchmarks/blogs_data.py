"""The five real blogs, larger ones made from them, and the peer that both are run through."""

import csv
import json
import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from blogrec.engine.document import Document
from blogrec.engine.quality import linked_posts
from blogrec.importing.formats.markup import read_body

NAMES = ["18f", "elbaul-es", "go", "rust", "yihui-zh"]


def folder() -> Path:
    return Path(os.environ["RECSITE_DATASETS"]) / "blogs"


def read_posts(name: str) -> list[dict]:
    with (folder() / f"{name}.jsonl").open("rb") as lines:
        return [json.loads(line) for line in lines]


def read_links(name: str, posts: list[dict]) -> dict[int, set[int]]:
    rows = {post["url"]: row for row, post in enumerate(posts)}
    with (folder() / f"{name}.links.csv").open(encoding="utf-8") as lines:
        pairs = csv.DictReader(lines)
        return linked_posts((rows[pair["url"]], rows[pair["linked_url"]]) for pair in pairs)


def to_document(post: dict) -> Document:
    body = read_body(post["html"])
    time = datetime.fromisoformat(post["date"]).replace(tzinfo=UTC).timestamp()
    return Document(post["title"], body.text, body.code, post["tags"], time)


def make_posts(count: int, seed: int):
    """Yields posts made of the English blogs' paragraphs, as long as real ones.

    Each mixes a real post with others of its blog. Every 1,500 posts respell a third of the
    longer words in their own way, so the vocabulary grows and no post is a duplicate.
    """
    rng = np.random.default_rng(seed)
    blogs = [read_posts(name) for name in ("18f", "go", "rust")]
    parts = [[post["html"].split("</p>") for post in blog] for blog in blogs]
    originals = [(blog, row) for blog in range(3) for row in range(len(blogs[blog]))]
    for number in range(count):
        if number % 1500 == 0:
            order, edition = rng.permutation(len(originals)), number // 1500
            letters = "".join(rng.choice(list("abcdefghilmnoprstuvw"), 7, replace=False))
            words = re.compile(rf" [{letters}][a-z]{{5,}}(?=[ .,])")
        blog, row = originals[order[number % 1500]]
        paragraphs = [
            own if rng.random() < 0.6 else (other := parts[blog][pick])[pick % len(other)]
            for own in parts[blog][row]
            for pick in [rng.integers(len(parts[blog]))]
        ]
        yield {
            **blogs[blog][row],
            "url": f"https://blog.example/{number}/",
            "date": (datetime(2000, 1, 1, tzinfo=UTC) + timedelta(hours=2 * number)).isoformat(),
            "html": words.sub(rf"\g<0>x{edition}", "</p>".join(paragraphs)),
        }


def peer_lists(posts: list[dict], **options) -> np.ndarray:
    """BeautifulSoup, scikit-learn's TF-IDF on words and word pairs, and the top 5 of all pairs."""
    from bs4 import BeautifulSoup
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = [
        f"{post['title']} {BeautifulSoup(post['html'], 'lxml').get_text(' ')}" for post in posts
    ]
    settings = {"ngram_range": (1, 2), "sublinear_tf": True, "dtype": np.float32, **options}
    vectors = TfidfVectorizer(**settings).fit_transform(texts)
    transposed, lists = vectors.T.tocsr(), []
    for first in range(0, len(posts), 1000):
        scores = (vectors[first : first + 1000] @ transposed).toarray()
        np.fill_diagonal(scores[:, first:], -1)
        best = np.argpartition(-scores, 5, axis=1)[:, :5]
        order = np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1)
        lists.append(np.take_along_axis(best, order, axis=1))
    return np.concatenate(lists)
