"""Requests that are sent in chunks, and so state no length."""

import io
import json

import pytest
from django.test import RequestFactory
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from recsite import wsgi
from recsite.core import limits
from recsite.core.api import keys
from recsite.core.models import Job
from recsite.core.storage import stored_files


@pytest.fixture
def send(site, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_BYTES", 1 * limits.MB)
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 3 * limits.MB)
    valid = keys.create_key("tests", "write")

    def send(route, body, content_type, key=valid):
        """The answer, and how much of the body was read."""
        headers = {"Authorization": f"Bearer {key}", "Transfer-Encoding": "chunked"}
        environ = RequestFactory().post(f"/api/v1/{route}", headers=headers).environ
        stream = io.BytesIO(body)
        environ |= {"CONTENT_TYPE": content_type, "CONTENT_LENGTH": "", "wsgi.input": stream}
        [answer] = wsgi.application(environ, lambda *_: None)
        return json.loads(answer), stream.tell()

    return send


def upload(megabytes):
    file = io.BytesIO(b"ann,007\n" * (megabytes * limits.MB // 8))
    file.name = "likes.csv"
    return "users/ann/imports", encode_multipart(BOUNDARY, {"file": file}), MULTIPART_CONTENT


def test_an_upload_may_pass_the_limit_on_other_requests(send):
    job, _ = send(*upload(2))
    stored = stored_files.fetch(Job.objects.get(pk=job["id"]).upload)
    assert stored.stat().st_size == 2 * limits.MB


def test_each_refusal_names_its_own_limit(send):
    assert send(*upload(3))[0]["detail"] == "The request is larger than 3 MB."
    too_long = send("likes", b" " * 2 * limits.MB, "application/json")
    assert too_long[0]["detail"] == "The request is larger than 1 MB."
    assert not Job.objects.exists()


def test_a_strangers_upload_is_not_read_to_its_end(send):
    answer, read = send(*upload(2), key="unknown")
    assert (answer["status"], read) == (401, limits.REQUEST_BYTES + 1)
