from typing import Any

import orjson
from rest_framework.renderers import JSONRenderer
from rest_framework.utils.encoders import JSONEncoder

_OPTIONS = orjson.OPT_UTC_Z | orjson.OPT_NON_STR_KEYS
_convert = JSONEncoder().default


class FastJSONRenderer(JSONRenderer):
    """The standard library takes longer to write a ranking's figures than we take to rank."""

    def render(self, data: Any, *_: Any, **__: Any) -> bytes:
        return b"" if data is None else orjson.dumps(data, _convert, _OPTIONS)
