"""Every importer gets damaged copies of good files. FUZZ_ROUNDS sets how many of each."""

import os
import random
import re

import pytest
from django.core.management import CommandError

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 15))
ODDITIES = [
    *(
        b"",
        b"\0",
        b"\xff",
        b'"',
        b"\n",
        b",",
        b"<",
        b"&",
        b"]]>",
        b"-1",
        b"1e999",
        b"9" * 30,
        b"nan",
    ),
    *(
        b"null",
        b"[]",
        b"{}",
        b"true",
        b"\\ud800",
        b"http://[",
        b"0001-01-01",
        b"9999-12-31T23:59-23:00",
    ),
    b"x" * 3000,
    "٣²İ".encode(),
]
TABLES = [
    (
        "import_likes --scale 5",
        "user,movie,rating,time,opinion\na,1,4.5,2024-01-05,\nb,2,,1700000000,seen\n",
    ),
    ("import_likes", "1::10::4::978300760\n2::20::2::978300761\n"),
    (
        "import_movies",
        "movie,title,year,genres,imdb_id,url\n1,Heat (1995),1995,A|B,tt1,http://a.example\n",
    ),
    ("import_measurements --unit ms", "0\t245\t20078\n2023\t-1\t539\n"),
    (
        "import_measurements",
        "user,service,response_time,throughput,ok,timestamp,ip\na,s,0.2,9,true,2024-01-05,192.0.2.1\n",
    ),
    (
        "import_measurements --users",
        "user,ip,asn,country,latitude,longitude\na,::1,AS7 X,DE,1.5,2\n",
    ),
    ("import_measurements --services", "service,url,provider,category\ns,http://a.example,p,c\n"),
    (
        "import_posts notes",
        'url,title,date,tags,html\nhttp://a.example/1,T,2024-01-05,a|b,"<p>x</p>"\n',
    ),
    (
        "import_posts notes",
        '{"url": "http://a.example/1", "title": "T", "date": "2024-01-05", "tags": ["a"]}\n',
    ),
]
SAMPLE_COMMANDS = {
    "blogs": "import_posts notes --site-url https://a.example",
    "movies": "import_likes --user ann",
}
LARGEST_SAMPLE = 150_000


def damaged(content, chance):
    """Replaces a few words or quoted values, which mostly keeps the file's structure."""
    for _ in range(chance.randint(1, 3)):
        spans = [match.span() for match in re.finditer(rb'[\w.:/-]+|(?<=: )"[^"]*"|\W', content)]
        start, end = chance.choice(spans or [(0, 0)])
        content = content[:start] + chance.choice(ODDITIES) + content[end:]
    return content[: chance.randrange(len(content) + 1)] if chance.random() < 0.1 else content


def fuzz(command, write, line, content, name):
    """Anything but a report or a one-line refusal is a failure."""
    command(*line.split(), write(content, name), "--no-rebuild")
    chance = random.Random(content)
    for _ in range(ROUNDS):
        try:
            command(*line.split(), write(damaged(content, chance), name), "--no-rebuild")
        except CommandError as refusal:
            assert "\n" not in str(refusal)
            assert "The database failed" not in str(refusal)


@pytest.mark.parametrize(("line", "text"), TABLES, ids=range(len(TABLES)))
def test_tables(command, write, line, text):
    fuzz(command, write, line, text.encode(), "file.txt")


@pytest.mark.parametrize("kind", SAMPLE_COMMANDS)
def test_real_exports_and_feeds(command, write, datasets, kind):
    for path in sorted((datasets.parent / "samples" / kind).glob("*.*")):
        if path.stat().st_size < LARGEST_SAMPLE:
            fuzz(command, write, SAMPLE_COMMANDS[kind], path.read_bytes(), path.name)
