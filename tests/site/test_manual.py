"""Runs the manual's `sh` and `python` blocks in order, and checks the `output` block after each."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.real_site import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
END_OF_BLOCK = "-- end of block --"


def examples(language):
    """For each page, its blocks, each with the output that is shown for it or an empty string."""
    pattern = rf"^```{language}\n(.*?)^```\n(?:\s*^```output\n(.*?)^```)?"
    for page in PAGES:
        if found := re.findall(pattern, page.read_text(), re.M | re.S):
            yield pytest.param(found, id=page.relative_to(ROOT).with_suffix("").as_posix())


def agrees(shown, printed):
    """An ellipsis stands for anything, and white space does not count."""
    parts = re.split(r"…|\.\.\.", "".join(shown.split()))
    return re.fullmatch(".*".join(map(re.escape, parts)), "".join(printed.split())) is not None


def check(command, blocks, **options):
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert done.returncode == 0, done.stdout[-1000:]
    for (code, shown), printed in zip(blocks, done.stdout.split(END_OF_BLOCK)[:-1], strict=True):
        assert not shown or agrees(shown, printed), f"{code}\nprints\n{printed}\nand not\n{shown}"


def test_shown_output_must_be_all_of_what_is_printed():
    assert agrees('{"score": 0.4…}\n…\nDone', '{"score":0.43}\nmore\nlines\nDone\n')
    assert not agrees("Stored 3", "Stored 30")
    assert not agrees("a … b", "b, then a")


@pytest.mark.slow
@pytest.mark.parametrize("blocks", list(examples("sh")))
def test_the_commands_print_what_is_shown(real_site, blocks):
    # As the services guide starts it.
    real_site.env["RECSITE_TRUSTED_PROXIES"] = "127.0.0.1"
    site = real_site.serve("--workers", 1)
    script = f"""
        recsite() {{ {shlex.join(site.program)} "$@"; }}
        curl() {{ command curl --silent --show-error --fail-with-body "$@"; }}
    """
    script += "".join(f"{code}echo '{END_OF_BLOCK}'\n" for code, _ in blocks)
    variables = site.env | {"SITE": site.url, "KEY": site.key}
    check(["bash", "-euo", "pipefail", "-c", script], blocks, env=variables, cwd=site.folder)


@pytest.mark.parametrize("blocks", list(examples("python")))
def test_the_python_examples_print_what_is_shown(blocks):
    script = "".join(f"{code}print('{END_OF_BLOCK}')\n" for code, _ in blocks)
    check([sys.executable, "-c", script], blocks, cwd=ROOT)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
