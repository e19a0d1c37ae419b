import io
import os
from collections.abc import Iterable
from typing import IO, Any

from django.core import cache, signals
from django.core.wsgi import get_wsgi_application
from django.db import reset_queries

from recsite.core import limits
from recsite.core.errors import TooLargeError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "recsite.settings")

_django = get_wsgi_application()
# The site has no cache and logs no queries, and looking for them takes a twentieth of a request.
signals.request_started.disconnect(reset_queries)
signals.request_finished.disconnect(cache.close_caches)


def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    """Hand a finished body over as a list, which the server sends whole instead of in chunks."""
    if "HTTP_TRANSFER_ENCODING" in environ:
        _measure_body(environ)
    response: Any = _django(environ, start_response)
    if getattr(response, "streaming", True):
        return response
    response.close()
    return [response.content]


def _measure_body(environ: dict[str, Any]) -> None:
    """Django takes a body that is sent in chunks, with no length, for an empty one."""
    rest = environ["wsgi.input"]
    start = rest.read(limits.REQUEST_BYTES + 1)
    is_upload = environ.get("CONTENT_TYPE", "").lower().startswith("multipart/form-data")
    if is_upload and len(start) > limits.REQUEST_BYTES:
        # The rest is read only by a view, once it knows who is sending.
        environ["wsgi.input"], length = LongUpload(start, rest), limits.UPLOAD_BYTES
    else:
        environ["wsgi.input"], length = io.BytesIO(start), len(start)
    environ["CONTENT_LENGTH"] = str(length)


class LongUpload(io.RawIOBase):
    """An upload of unknown length, which is refused when it passes the limit."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest, self._size = io.BytesIO(start), rest, 0

    def readinto(self, buffer: Any) -> int:
        data = self._start.read(len(buffer)) or self._rest.read(len(buffer))
        self._size += len(data)
        # Django stops reading at the limit, and would take what it had for the whole.
        if self._size >= limits.UPLOAD_BYTES and self._rest.read(1):
            megabytes = limits.UPLOAD_BYTES // limits.MB
            raise TooLargeError(f"The request is larger than {megabytes:,} MB.")
        buffer[: len(data)] = data
        return len(data)
