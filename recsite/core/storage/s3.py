"""django-storages' S3 backend, set up for large files and for stores other than Amazon's."""

import errno
import logging
from datetime import datetime
from http import HTTPStatus
from typing import IO

from botocore.config import Config
from botocore.exceptions import ClientError
from storages.backends.s3 import S3Storage

logger = logging.getLogger(__name__)


class ImpatientS3Storage(S3Storage):
    client_config = Config(
        # By default an outage takes minutes to show.
        connect_timeout=2,
        read_timeout=30,
        # A large file goes in hundreds of parts, any of which may be told to slow down.
        retries={"mode": "standard", "total_max_attempts": 4},
        # Many compatible stores refuse the checksums that boto3 otherwise adds.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    # Otherwise a `.gz` is labelled as encoded, which lets a store or proxy unpack it on the way.
    object_parameters = {"ContentType": "application/octet-stream"}

    def download(self, name: str, file: IO[bytes]) -> None:
        """Unlike `open`, this does not hold the file in memory."""
        try:
            self.bucket.download_fileobj(self._normalize_name(name), file)
        except ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] == HTTPStatus.NOT_FOUND:
                raise FileNotFoundError(errno.ENOENT, "Not in the shared storage", name) from None
            raise

    def written_before(self, folder: str, time: datetime) -> list[str]:
        prefix = self._normalize_name(f"{folder}/")
        return [
            f"{folder}/{each.key.removeprefix(prefix)}"
            for each in self.bucket.objects.filter(Prefix=prefix)
            if each.last_modified < time
        ]

    def abort_unfinished(self, folder: str, idle_since: datetime) -> None:
        """A process that is killed while it sends a file leaves parts, which no listing shows."""
        prefix = self._normalize_name(f"{folder}/")
        try:
            for upload in self.bucket.multipart_uploads.filter(Prefix=prefix):
                # Not every store says when an upload began.
                sent = [part.last_modified for part in upload.parts.all()]
                if sent and max(sent) < idle_since:
                    upload.abort()
        except ClientError as error:
            # This takes rights of its own, and the rest of the clean-up can do without it.
            logger.warning("Could not delete the parts of unfinished files: %s", error)
