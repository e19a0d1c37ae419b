import io
import os
from collections.abc import Iterable
from typing import Any

from django.core import cache, signals
from django.core.wsgi import get_wsgi_application
from django.db import reset_queries

from recsite.core import limits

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
    body = environ["wsgi.input"].read(limits.REQUEST_BYTES + 1)
    environ["wsgi.input"] = io.BytesIO(body)
    is_whole = len(body) <= limits.REQUEST_BYTES
    environ["CONTENT_LENGTH"] = str(len(body) if is_whole else limits.UPLOAD_BYTES + 1)
