import json
import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import requests

from tests.real_site import is_running, wait_for


def test_a_site_from_first_start_to_ctrl_c(real_site):
    site = real_site.serve("--workers", 2)
    assert requests.get(f"{site.url}/static/unfold/css/styles.css").ok
    assert "Address already in use" in site.run("serve", "--port", site.port, check=False).stderr

    # Each request is a new connection, so both workers answer.
    def overlap_grows(pair):
        for number in range(1, 16):
            for user in ("a", "b"):
                assert site.api("PUT", f"users/{pair}{user}/likes/{pair}-{number}").ok
            best = site.api("GET", f"users/{pair}a/similar").json()["results"]
            assert best == [{"user": f"{pair}b", "score": number}]

    assert site.key
    with ThreadPoolExecutor() as pool:
        rebuild = pool.submit(site.run, "rebuild", "movies")
        list(pool.map(overlap_grows, ["x", "é", "张"]))
        rebuild.result()

    in_chunks = iter([b'[{"user": "c",', b' "movie": "1"}]'])
    headers = {"Authorization": f"Bearer {site.key}", "Content-Type": "application/json"}
    assert requests.post(f"{site.url}/api/v1/likes", in_chunks, headers=headers).json()["stored"]
    assert "recsite_request_seconds" in requests.get(f"{site.url}/metrics", headers=headers).text

    wait_for(lambda: list(site.processes().values()).count(site.server.pid) == 5)
    first = site.processes()
    children = [pid for pid, parent in first.items() if parent == site.server.pid]
    for child in children:
        os.kill(child, signal.SIGKILL)
    wait_for(lambda: not any(map(is_running, first)) and site.is_ready())
    assert site.api("GET", "users/xa/similar").json()["results"] == [{"user": "xb", "score": 15}]

    second = site.processes()
    site.stop()
    wait_for(lambda: not any(map(is_running, second)), seconds=5)
    assert "Traceback" not in site.log
    assert site.password not in site.log


def test_the_demo_works_as_printed_and_stays_apart(real_site):
    site = real_site.serve("--demo", "--workers", 1)
    lines = re.findall("curl .*", site.log)
    answers = [json.loads(subprocess.check_output(line, shell=True)) for line in lines]
    assert [len(answer["results"]) > 0 for answer in answers] == [True] * 3
    assert "This is the demo" in requests.get(f"{site.url}/admin/").text
    assert site.run("similar_users", "--all").stdout == "user,rank,similar_user,score\n"

    everything = site.processes()
    site.server.kill()
    wait_for(lambda: not any(map(is_running, everything)), seconds=5)


def test_web_workers_are_forked_and_share_the_libraries(real_site):
    real_site.env["PYTHONPROFILEIMPORTTIME"] = "1"
    lines = real_site.serve("--demo", "--workers", 2).log.splitlines()
    loaded = [line.split("|")[-1].strip() for line in lines]
    assert [loaded.count(name) for name in ("numba", "rest_framework.views")] == [1, 1]


def test_a_stop_during_the_first_builds_leaves_nothing_running(real_site, tmp_path):
    real_site.env["NUMBA_CACHE_DIR"] = str(tmp_path / "kernels")
    site = real_site.serve("--demo", ready=False)
    wait_for(lambda: len(site.processes()) >= 3)
    builders = site.processes()
    site.stop()
    assert not any(map(is_running, builders))
    assert "Traceback" not in site.log
    assert "is running" not in site.log


def test_a_mistake_is_one_line(real_site):
    mistakes = [["import_likes", "absent.csv"], ["create_key", "x"], ["rebuild", "films"]]
    for arguments in mistakes:
        done = real_site.run(*arguments, check=False)
        assert (done.returncode > 0, done.stdout, done.stderr.count("\n")) == (True, "", 1)
    real_site.env["DATABASE_URL"] = f"postgres://recsite@127.0.0.1:{real_site.port}/recsite"
    assert re.fullmatch(".*The database failed.*\n", real_site.run("rebuild", check=False).stderr)


def test_starting_django_loads_no_heavy_library(real_site):
    real_site.env["PYTHONPROFILEIMPORTTIME"] = "1"
    loaded = {line.split("|")[-1].strip() for line in real_site.run("check").stderr.splitlines()}
    assert "django" in loaded
    assert not loaded & {"numpy", "pyarrow", "celery", "lxml", "boto3"}
