import os
import subprocess
import sys

from tests.real_site import ROOT

KERNEL = """
from recsite.ml.kernels import kernel
from shop import (
    steps,
)

@kernel
def price(amount):
    return steps.taxed(amount)
"""
STEPS = """
from recsite.ml.kernels import step
from shop.rates import RATE

@step
def taxed(amount):
    return amount {} RATE
"""
ASK = "from shop.kernel import price; print(price(10), len(price.stats.cache_hits))"


def test_a_kernel_is_compiled_again_only_when_code_that_it_reaches_has_changed(write, tmp_path):
    def answer_and_cache_hits():
        env = os.environ | {
            "PYTHONPATH": f"{tmp_path}:{ROOT}",
            "PYTHONDONTWRITEBYTECODE": "1",
            "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
        }
        return subprocess.check_output([sys.executable, "-c", ASK], env=env, text=True).split()

    write(KERNEL, "shop/kernel.py")
    write(STEPS.format("+"), "shop/steps.py")
    write("RATE = 2", "shop/rates.py")
    assert answer_and_cache_hits() == ["12", "0"]
    write("", "shop/unrelated.py")
    assert answer_and_cache_hits() == ["12", "1"]
    write(STEPS.format("*"), "shop/steps.py")
    assert answer_and_cache_hits() == ["20", "0"]
    write("RATE = 3", "shop/rates.py")
    assert answer_and_cache_hits() == ["30", "0"]
    assert len(list(tmp_path.rglob("*.nbi"))) == 1
