"""The programs that the platforms run on."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.drills.servers import Server, program


def missing(name):
    """A developer need not have every platform, but CI may not pass without one."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}")


def installed(name):
    try:
        return program(name)
    except pytest.skip.Exception:
        return missing(name)


def run(name, *arguments, **options):
    command = [installed(name), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout[-500:] + done.stderr[:1000]
    return done.stdout


class MariaDb(Server):
    """It has one database, `blog`, and listens only on a socket in its folder."""

    @property
    def socket(self):
        return self.folder / "socket"

    def prepare(self):
        (self.folder / "data" / "blog").mkdir(parents=True)

    def command(self):
        return [
            installed("mariadbd"),
            "--no-defaults",
            f"--user={Path(self.folder).owner()}",
            f"--datadir={self.folder / 'data'}",
            f"--socket={self.socket}",
            "--skip-networking",
            "--skip-grant-tables",
            "--character-set-server=utf8mb4",
            "--innodb-flush-log-at-trx-commit=0",
            "--innodb-file-per-table=0",
            "--debug-no-sync",
        ]

    def is_ready(self):
        return "ready for connections" in (self.folder / "log").read_text()

    def dump(self):
        return run("mariadb-dump", "--no-defaults", "--socket", self.socket, "blog")

    def execute(self, sql):
        return run("mariadb", "--no-defaults", "--socket", self.socket, "blog", input=sql)
