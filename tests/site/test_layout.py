"""What import-linter cannot see."""

import re

import pytest

from tests.real_site import ROOT

APPS = ("recommender/movies", "recommender/services", "blogrec")
MOST_LOOSE_MODULES = 10


def test_the_core_names_no_app():
    name = re.compile(r"""["'`](movies|services|blogs?)["'`._:/]|blogrec|recommender\.\w""")
    files = [
        path
        for path in (ROOT / "recsite/core").rglob("*")
        if path.suffix in (".py", ".html", ".js")
    ]
    assert len(files) > 50
    assert [path.name for path in files if name.search(path.read_text())] == []


@pytest.mark.parametrize("package", ["recsite/core", *APPS])
def test_a_package_has_few_loose_modules(package):
    assert 0 < len(list((ROOT / package).glob("[!_]*.py"))) <= MOST_LOOSE_MODULES
