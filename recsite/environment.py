"""Every setting that an operator gives, with its default and its check."""

import ipaddress
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

SHORTEST_SECRET = 32
# The demo ignores these, so that it can never reach a real site's data.
REAL_SITE_ONLY = ("DATABASE_URL", "CELERY_BROKER_URL", "RECSITE_STORAGE_URL", "RECSITE_SECRET_KEY")
# Connections stay open. Probes keep a gateway from dropping an idle one, and give up on a server
# that has vanished in about a minute, where the system would take two hours.
POSTGRES_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}


class Environment:
    def __init__(self, variables: Mapping[str, str] = os.environ) -> None:
        self.demo = variables.get("RECSITE_DEMO") == "1"
        self._variables = {
            name: value.strip()
            for name, value in variables.items()
            if value.strip() and not (self.demo and name in REAL_SITE_ONLY)
        }
        folder = self._variables.get("RECSITE_DATA_DIR", "recsite-data")
        self.data_root = Path(folder).expanduser().resolve()
        self.data_dir = self.data_root / "demo" if self.demo else self.data_root

    def database(self) -> dict[str, Any]:
        url = self._url(
            "DATABASE_URL",
            ("postgres", "postgresql", "sqlite"),
            "postgres://user:password@host/name",
        )
        if url is None:
            return {"ENGINE": "django.db.backends.sqlite3", "NAME": self.data_dir / "recsite.db"}
        database: dict[str, Any] = dict(dj_database_url.parse(self._variables["DATABASE_URL"]))
        if url.scheme != "sqlite":
            database["ENGINE"] = "recsite.core.db.postgres"
            database["OPTIONS"] = POSTGRES_OPTIONS | database.get("OPTIONS", {})
        return database

    def broker_url(self) -> str | None:
        schemes = ("redis", "rediss", "amqp", "amqps")
        url = self._url("CELERY_BROKER_URL", schemes, "redis://host:6379/0")
        return url.geturl() if url else None

    def storage_url(self) -> SplitResult | None:
        return self._url("RECSITE_STORAGE_URL", ("s3",), "s3://bucket/prefix", needs_host=True)

    def public_url(self) -> SplitResult | None:
        name, example = "RECSITE_PUBLIC_URL", "https://recs.example"
        url = self._url(name, ("https", "http"), example, needs_host=True)
        if url and (url.path.strip("/") or url.query or url.username):
            raise ImproperlyConfigured(f"{name} takes a host and no path, as in {example}")
        return url

    def secret_key(self) -> str | None:
        secret = self._variables.get("RECSITE_SECRET_KEY")
        advice = "Make one with: python3 -c 'import secrets; print(secrets.token_urlsafe(50))'"
        if secret is None and self.storage_url():
            raise ImproperlyConfigured(
                "RECSITE_STORAGE_URL needs RECSITE_SECRET_KEY, the same on every host. " + advice
            )
        if secret is not None and len(secret) < SHORTEST_SECRET:
            raise ImproperlyConfigured(
                f"RECSITE_SECRET_KEY needs at least {SHORTEST_SECRET} characters. " + advice
            )
        return secret

    def networks(self, name: str) -> list[Network]:
        parts = [part.strip() for part in self._variables.get(name, "").split(",")]
        try:
            return [ipaddress.ip_network(part, strict=False) for part in parts if part]
        except ValueError as error:
            raise ImproperlyConfigured(
                f"{name} takes addresses or networks, as in 127.0.0.1,10.0.0.0/8: {error}"
            ) from None

    def header_name(self, name: str, default: str) -> str:
        header = self._variables.get(name, default).strip()
        if not re.fullmatch(r"[A-Za-z0-9-]+", header):
            raise ImproperlyConfigured(f"{name} takes the name of a header, as in {default}")
        return header

    def file(self, name: str) -> Path | None:
        if name not in self._variables:
            return None
        path = Path(self._variables[name]).expanduser()
        if not path.is_file():
            raise ImproperlyConfigured(f"{name} names {path}, which is not a file")
        return path.resolve()

    def _url(
        self, name: str, schemes: tuple[str, ...], example: str, needs_host: bool = False
    ) -> SplitResult | None:
        if name not in self._variables:
            return None
        # The value is not repeated in the message, since it may hold a password.
        mistake = ImproperlyConfigured(f"{name} must look like {example}")
        try:
            url = urlsplit(self._variables[name])
            _ = url.port
        except ValueError:
            raise mistake from None
        if url.scheme not in schemes or (needs_host and not url.hostname):
            raise mistake
        return url
