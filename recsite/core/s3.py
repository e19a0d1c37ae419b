from typing import Any

from botocore.config import Config
from storages.backends.s3 import S3Storage


class ImpatientS3Storage(S3Storage):
    """By default an outage takes minutes to show, and a download is held in memory."""

    client_config = Config(connect_timeout=2, read_timeout=30, retries={"total_max_attempts": 2})

    def download(self, name: str, file: Any) -> None:
        self.bucket.download_fileobj(self._normalize_name(name), file)
