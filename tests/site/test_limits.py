"""Files past the real limits are refused with the cause, under a cap on memory and on time."""

import gzip
import io
import resource
import zipfile

import openpyxl
import pytest

from recsite.core import limits

pytestmark = pytest.mark.slow

MEMORY_CAP, CPU_SECONDS_CAP = 1500 * limits.MB, 20


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))


def gzip_bomb():
    return gzip.compress(b"user,movie\n") + gzip.compress(b"a,1\n" * 4 * limits.MB) * 256


def zip_bomb():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("likes.csv", bytes(100 * limits.MB))
    return content.getvalue()


def workbook_with_a_distant_cell():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["user", "movie"])
    book.active["CL1048576"] = "stray"
    book.save(content)
    return content.getvalue()


def entity_bomb():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return f'<!DOCTYPE rss [<!ENTITY e0 "ha">{entities}]><rss><channel>&e12;</channel></rss>'


CASES = [
    ("import_likes", gzip_bomb, "unpacks to"),
    ("import_likes", zip_bomb, "unpacks to"),
    ("import_movies", lambda: "x" * (limits.ROW_CHARACTERS + 9), "line of over"),
    ("import_measurements", workbook_with_a_distant_cell, "stray cell"),
    ("import_posts notes", entity_bomb, "entities"),
    ("import_posts notes", lambda: '{"items": ' + "[" * 1_000_000, "JSON"),
]


@pytest.mark.parametrize(("line", "content", "cause"), CASES, ids=range(len(CASES)))
def test_a_quick_refusal(real_site, write, line, content, cause):
    real_site.env["OPENBLAS_NUM_THREADS"] = "1"
    done = real_site.run(*line.split(), write(content(), "file"), check=False, preexec_fn=cap)
    assert done.returncode == 1
    assert cause in done.stderr.splitlines()[-1]
