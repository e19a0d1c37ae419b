"""Shared storage, against a stand-in that misbehaves as real stores do."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from recsite.core.errors import UnavailableError
from recsite.core.storage import stored_files, uploads
from tests.drills.servers import share_storage

CODES = {403: "AccessDenied", 404: "NoSuchKey", 503: "SlowDown"}


class Store(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self.headers)
        status = self.server.statuses.pop(0)
        body = f"<Error><Code>{CODES[status]}</Code></Error>" if status in CODES else "<Empty/>"
        body = "" if self.command == "HEAD" else body
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_HEAD = do_PUT = answer  # noqa: N815


@pytest.fixture
def store(site, settings, monkeypatch):
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Store) as server:
        server.requests, server.statuses = [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        share_storage(settings, server.server_port)
        yield server
        server.shutdown()


def test_a_file_goes_as_plain_bytes_and_outlasts_being_slowed_down(store):
    store.statuses += [503, 503, 503, 200]
    uploads.save(SimpleUploadedFile("likes.csv.gz", b"rows"))
    assert store.statuses == []
    sent = " ".join(store.requests[-1]).lower()
    assert "checksum" not in sent
    assert "content-encoding" not in sent


def test_a_missing_file_is_not_an_outage_and_a_refusal_is(store):
    store.statuses += [404, 403]
    with pytest.raises(FileNotFoundError):
        stored_files.fetch("snapshots/gone")
    with pytest.raises(UnavailableError, match="not available"):
        stored_files.fetch("snapshots/gone")
    assert list(stored_files.local_path("snapshots/gone").parent.iterdir()) == []


def test_the_clean_up_does_without_the_right_to_see_unfinished_files(store, caplog):
    store.statuses += [200, 403]
    stored_files.delete_shared_strays("uploads", wanted=[])
    assert "AccessDenied" in caplog.text
