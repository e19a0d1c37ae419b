import http.client
import ipaddress
import os
import socket
from contextlib import closing
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connections

from recsite.console import command_name
from recsite.core import domains, jobs
from recsite.core.errors import UserError
from recsite.core.management.base import SiteCommand, whole_number
from recsite.core.progress import Progress
from recsite.server import children, first_start
from recsite.server.supervisor import Supervisor

MOST_DEFAULT_WORKERS = 8


class Command(SiteCommand):
    help = "Run the web server, the Celery workers and beat, and restart any that dies."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--demo", action="store_true", help="generated data, kept apart")
        parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1")
        parser.add_argument(
            "--port", type=whole_number(1, 65535), default=8000, help="default: 8000"
        )
        parser.add_argument(
            "--workers",
            type=whole_number(1, 256),
            default=min(os.process_cpu_count() or 1, MOST_DEFAULT_WORKERS),
            help=f"web processes (default: one a core, up to {MOST_DEFAULT_WORKERS})",
        )
        parser.add_argument("--only", choices=["web", "worker", "beat"], help="run just this part")

    def run(self, progress: Progress, **options: Any) -> None:
        parts = [options["only"]] if options["only"] else ["web", "worker", "beat"]
        host, port = options["host"], options["port"]
        if "web" in parts:
            host = _free_address(host, port)
        connections.close_all()

        with children.shared_metrics(), Supervisor() as supervisor:
            if "web" in parts:
                first_start.prepare_used(supervisor, self.say)
                self._start_web(supervisor, host, port, options["workers"])
            if "worker" in parts:
                for queue in (jobs.SHORT, jobs.LONG, jobs.FETCH):
                    supervisor.add(f"{queue} worker", partial(children.worker, queue))
            if "beat" in parts:
                supervisor.add("beat", children.beat)
            supervisor.run()

    def _start_web(self, supervisor: Supervisor, host: str, port: int, workers: int) -> None:
        """Wait until it answers. Celery starts afterwards, so as not to slow that."""
        if supervisor.stopping:
            return
        is_up = partial(_is_answering, host, port)
        supervisor.add("preparation", partial(first_start.prepare_unused, is_up), runs_once=True)
        supervisor.add("web", partial(children.web, host, port, workers))
        # Hashing a password takes as long as the workers' start.
        sign_in = first_start.first_sign_in(self.stdout.isatty())
        connections.close_all()
        supervisor.run(until=lambda: supervisor.restarts > 1 or is_up())
        if supervisor.restarts > 1:
            later = f" Once it does, sign in as {sign_in}." if sign_in else ""
            raise UserError(f"The web server could not start. Its messages are above.{later}")
        self.stdout.write(self._greeting(host, port, sign_in))
        connections.close_all()
        self.stdout.flush()

    def _greeting(self, host: str, port: int, sign_in: str | None) -> str:
        name = f"[{_reachable(host)}]" if ":" in host else _reachable(host)
        local = f"http://{name}:{port}"
        address, command = settings.PUBLIC_URL or local, command_name()
        lines = {"Admin": f"{address}/admin/", "API docs": f"{address}/api/docs"}
        if sign_in:
            lines["Sign in"] = sign_in
        if settings.DEMO:
            curl = f"curl -H 'Authorization: Bearer {first_start.demo_key()}'"
            for domain in domains.every():
                lines[domain.title] = f"{curl} '{local}/api/v1/{domain.demo_request}'"
            lines["Real site"] = f"{command} serve"
        else:
            lines["Try"] = f"curl {local}/readyz"
            lines["API key"] = f"{command} create_key my-app --scope write"
        what = "The Recsite demo, with generated data," if settings.DEMO else "Recsite"
        rows = "".join(f"  {label + ':':<11}{text}\n" for label, text in lines.items())
        return f"\n{what} is running at {address}\n\n{rows}\nCtrl-C stops it.\n"


def _free_address(host: str, port: int) -> str:
    """The server would share a port with another site and say nothing, so look first."""
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        socket.create_server(address, family=family).close()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise UserError(
            f"Cannot listen on {host}:{port}: {reason}. See --host and --port."
        ) from None
    return str(address[0])


def _reachable(host: str) -> str:
    if ipaddress.ip_address(host).is_unspecified:
        return "::1" if ":" in host else "127.0.0.1"
    return host


def _is_answering(host: str, port: int) -> bool:
    with closing(http.client.HTTPConnection(_reachable(host), port, timeout=1)) as connection:
        try:
            connection.request("GET", "/healthz")
            connection.getresponse()
        except OSError, http.client.HTTPException:
            return False
    return True
