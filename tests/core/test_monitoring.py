import json
import logging
from datetime import timedelta

from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from recsite.core.api import keys
from recsite.core.models import Job
from recsite.core.observability.logs import SecretlessFormatter


def test_metrics_cover_latency_snapshots_changes_and_jobs(api, command, client):
    command("rebuild", "movies")
    api("PUT", "users/ann/likes/1")
    text = api.client.get("/metrics").text
    samples = {
        (sample.name, *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    route = "/api/v1/users/<str:user>/likes/<str:movie>"
    assert samples["recsite_request_seconds_count", route, "204", "PUT"] >= 1
    assert 0 < samples["recsite_snapshot_age_seconds", "movies"] < 600
    assert samples["recsite_changes_waiting", "movies"] == 1
    assert samples["recsite_jobs", "done", "full_build", "movies"] == 1
    assert "/ann" not in text
    assert client.get("/metrics").status_code == 401


def test_an_old_failure_stays_listed_but_leaves_the_metrics(api, command):
    command("rebuild", "movies")
    Job.objects.update(state="failed")
    assert 'state="failed"' in api.client.get("/metrics").text
    Job.objects.update(finished=timezone.now() - timedelta(days=2))
    assert 'state="failed"' not in api.client.get("/metrics").text


def test_a_log_line_is_json_with_no_secret(site):
    key = keys.create_key("shop", "read")
    message = (
        f"Bearer {key} at redis://:hunter2@cache/0 and https://blog.example/?key=abc123&page=2"
    )
    record = logging.makeLogRecord({"msg": message, "levelname": "ERROR", "job": "7"})
    line = json.loads(SecretlessFormatter().format(record))
    assert line["message"] == (
        "Bearer [hidden] at redis://[hidden]@cache/0 and https://blog.example/?key=[hidden]&page=2"
    )
    assert (line["level"], line["job"]) == ("ERROR", "7")
