"""Shared storage, against a real S3 server."""

import os
from datetime import timedelta

import pytest

from recsite.core.storage import stored_files
from tests.drills.servers import S3, share_storage

pytestmark = pytest.mark.drill


def test_large_files_long_listings_and_unfinished_files(site, settings, monkeypatch):
    with S3() as server:
        share_storage(settings, server.port)
        bucket, content = {"Bucket": "recsite"}, os.urandom(20 << 20)
        stored_files.local_path("uploads/wanted.gz").write_bytes(content)
        stored_files.share("uploads/wanted.gz")
        stored_files.forget_copy("uploads/wanted.gz")
        for number in range(1_010):
            server.client.put_object(**bucket, Key=f"drill/uploads/{number}", Body=b"x")
        for key in ("drill/uploads/cut-short", "another-site/uploads/cut-short"):
            begun = server.client.create_multipart_upload(**bucket, Key=key)["UploadId"]
            server.client.upload_part(**bucket, Key=key, UploadId=begun, PartNumber=1, Body=b"x")

        def unfinished():
            return [
                each["Key"] for each in server.client.list_multipart_uploads(**bucket)["Uploads"]
            ]

        stored_files.delete_shared_strays("uploads", ["uploads/wanted.gz"])
        assert (len(server.files()), len(unfinished())) == (1_000, 2)

        monkeypatch.setattr(stored_files, "STRAY_AGE", timedelta(0))
        stored_files.delete_shared_strays("uploads", ["uploads/wanted.gz"])
        assert server.files() == ["uploads/wanted.gz"]
        assert unfinished() == ["another-site/uploads/cut-short"]
        assert stored_files.fetch("uploads/wanted.gz").read_bytes() == content
