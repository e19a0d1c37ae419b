import os
import subprocess
import sys

import numpy as np
import pytest

RANK = """
import sys, numpy as np
from blogrec.engine import hybrid, loops
from blogrec.engine.index import Index
from blogrec.engine.document import Document
from tests.blogs.mock_blogs import DEMO

documents = [Document(title, text, "", tags, day) for day, (title, tags, text) in enumerate(DEMO)]
documents += [Document("番茄 v1.2", "番茄幼苗放在窗台上"), Document("Tomato", "tomato " * 300)]
loops.MOST_INTERPRETED = int(sys.argv[2] or loops.MOST_INTERPRETED)
index = Index.build(documents[2:]).overlay(np.array([0]), documents[:2])
np.save(sys.argv[1], hybrid.rank(index, 5))
"""


@pytest.mark.slow
def test_a_tiny_blog_compiles_nothing_and_gets_the_lists_that_compiled_loops_give(tmp_path):
    def rank(name, most_interpreted="", **variables):
        arguments = [sys.executable, "-W", "error", "-c", RANK, tmp_path / name, most_interpreted]
        subprocess.run(arguments, env=os.environ | variables, check=True)
        return np.load(tmp_path / name)

    interpreted = rank("a.npy", NUMBA_CACHE_DIR=str(tmp_path / "kernels"))
    assert not list(tmp_path.rglob("*.nbi"))
    assert interpreted[1].any() and np.allclose(interpreted, rank("b.npy", "0"), atol=1e-5)
