"""Logs are one JSON object a line, or plain lines on a terminal, and never hold a secret."""

import logging
import re
import sys

from pythonjsonlogger.json import JsonFormatter

# An API key, a password in a URL, and a key in a query, as Ghost's is.
SECRETS = re.compile(
    r"rs_[\w-]{43}|(?<=://)[^\s/@:\"]*:[^\s/@\"]+(?=@)|(?:(?<=[?&]key=)|(?<=[?&]token=))[^\s&\"'\\]+"
)


class SecretlessFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__()
        self._inner = logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s")
        if not sys.stderr.isatty():
            self._inner = JsonFormatter(
                ["levelname", "name", "process", "message"],
                rename_fields={"levelname": "level", "name": "logger"},
                timestamp="time",
            )

    def format(self, record: logging.LogRecord) -> str:
        # Django attaches the request, whose query may name a user, and Celery its whole message.
        for name in ("request", "data"):
            vars(record).pop(name, None)
        return SECRETS.sub("[hidden]", self._inner.format(record))
