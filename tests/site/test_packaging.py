import subprocess
import sys

import pytest
import requests

from tests.real_site import ROOT

pytestmark = pytest.mark.slow


def pip(*arguments):
    options = ["--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments), *options], check=True)


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*.*") if path.suffix != ".pyc"}


def test_installed_from_a_wheel_or_a_git_url_it_imports_a_file_and_serves(
    real_site, tmp_path, write
):
    subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path / "clone"], check=True)
    pip("install", "--target", tmp_path / "from-git", f"git+{ROOT.as_uri()}")
    pip("wheel", "--wheel-dir", tmp_path, tmp_path / "clone")
    pip("install", "--target", tmp_path / "from-wheel", *tmp_path.glob("*.whl"))
    for package in ("recsite", "recommender", "blogrec"):
        source = files_in(tmp_path / "clone" / package)
        assert files_in(tmp_path / "from-git" / package) == source
        assert files_in(tmp_path / "from-wheel" / package) == source

    real_site.program = [sys.executable, tmp_path / "from-wheel/bin/recsite"]
    real_site.env["PYTHONPATH"] = str(tmp_path / "from-wheel")
    where = real_site.run("shell", "-c", "import recsite; print(recsite.__file__)").stdout
    assert "from-wheel" in where
    real_site.run("import_likes", write("user,movie\na,1\nb,1\n"))
    real_site.serve("--workers", 1)
    assert real_site.api("GET", "users/a/similar").json()["results"] == [{"user": "b", "score": 1}]
    for path in ("static/core/console.css", "static/unfold/js/app.js", "admin/login/"):
        assert requests.get(f"{real_site.url}/{path}").ok
