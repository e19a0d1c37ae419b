"""Runs the manual's `sh` and `python` blocks, in order, against a running site."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.real_site import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(language):
    for page in PAGES:
        if code := "\n".join(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
        ):
            yield pytest.param(code, id=page.stem)


@pytest.mark.slow
@pytest.mark.parametrize("script", list(blocks("sh")))
def test_the_commands_work(real_site, script):
    site = real_site.serve("--workers", 1)
    start = f"""
        recsite() {{ {shlex.join(site.program)} "$@"; }}
        curl() {{ command curl --silent --show-error --fail-with-body "$@"; }}
    """
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", start + script],
        env=site.env | {"SITE": site.url, "KEY": site.key},
        cwd=site.folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-500:] + done.stderr[-500:]


@pytest.mark.parametrize("script", list(blocks("python")))
def test_the_python_examples_work(script):
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
