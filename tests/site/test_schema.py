import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CHECKS = (
    "not_a_server_error,status_code_conformance,"
    "content_type_conformance,response_schema_conformance"
)


def test_generated_requests_find_no_500_and_no_answer_outside_the_schema(real_site):
    real_site.env["RECSITE_DEMO"] = "1"
    # With no worker, no job runs, so no made-up blog address is ever fetched.
    site = real_site.serve("--demo", "--only", "web", "--workers", 1)
    command = [
        *(shutil.which("schemathesis", path=Path(sys.executable).parent), "run"),
        *(f"{site.url}/api/schema", "--header", f"Authorization: Bearer {site.key}"),
        *(
            "--checks",
            CHECKS,
            "--phases",
            "coverage,fuzzing",
            "--max-examples",
            "20",
            "--seed",
            "1",
        ),
    ]
    variables = os.environ | {
        "SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("schema_hooks.py"))
    }
    done = subprocess.run(command, cwd=site.folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + site.log[-3000:]
