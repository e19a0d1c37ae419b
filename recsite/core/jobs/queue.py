"""Celery. It has two tasks: run a job, and see what is due."""

import logging
import os
import signal
import sqlite3
import ssl
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote, urlsplit

from celery import Celery
from celery.signals import worker_ready
from django.conf import settings
from django.db import close_old_connections
from filelock import FileLock

from recsite.core import jobs
from recsite.core.jobs import schedule
from recsite.core.storage import data_folder

logger = logging.getLogger(__name__)

TICK_SECONDS = 5
QUEUE_FILE = "queue.db"
# With none, a broker that has stopped reading, as RabbitMQ does when it is short of memory or
# disk, would hold a request for good.
TIMEOUTS = {
    "redis": {"socket_connect_timeout": 1, "socket_timeout": 5},
    "amqp": {"read_timeout": 2, "write_timeout": 2},
}
# Left alone, kombu takes any certificate from Redis, and one for any host from RabbitMQ.
TLS_CHECKS: dict[str, dict[str, Any]] = {
    "rediss": {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True},
    # None stands for the URL's host.
    "amqps": {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": None},
}

broker_url = (
    settings.BROKER_URL or f"sqla+sqlite:///{quote(str(data_folder.folder()))}/{QUEUE_FILE}"
)
scheme = urlsplit(broker_url).scheme
# Celery prefers these to its configuration, and would lead the demo to a real site's broker.
for name in ("CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL"):
    os.environ.pop(name, None)

app = Celery("recsite", broker=broker_url, fixups=[])
app.conf.update(
    broker_transport_options=TIMEOUTS.get(scheme.removesuffix("s"), {}),
    broker_use_ssl=TLS_CHECKS.get(scheme),
    # RabbitMQ closes the channel when a message has waited 30 minutes behind long jobs.
    broker_channel_error_retry=True,
    broker_connection_timeout=1,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_default_queue=jobs.SHORT,
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
    worker_redirect_stdouts=False,
    beat_schedule={
        "tick": {"task": "tick", "schedule": TICK_SECONDS, "options": {"expires": 2 * TICK_SECONDS}}
    },
)


@app.task(name="run")
def run(job_id: str) -> None:
    close_old_connections()
    jobs.run(job_id)


@app.task(name="tick")
def tick() -> None:
    close_old_connections()
    schedule.run_due()
    _delete_delivered_messages()


def send(job_id: str, queue: str) -> None:
    """Try once, briefly. The job's row is safe, and is sent again if this message is lost."""
    try:
        create_embedded_queue()
        with app.connection_for_write(transport_options={"max_retries": 0}) as connection:
            run.apply_async([job_id], queue=queue, connection=connection, retry=False)
    except Exception as error:
        logger.warning(
            "The broker did not take job %s, which will be sent again: %s", job_id, error
        )


def create_embedded_queue() -> None:
    """kombu creates its tables on first use, and fails if two processes do so at once."""
    if not settings.BROKER_URL:
        with FileLock(data_folder.folder("locks") / "queue"), app.connection_for_write() as broker:
            for queue in (jobs.SHORT, jobs.LONG):
                broker.default_channel.queue_declare(queue)


@worker_ready.connect
def _watch_for_killed_processes(sender: Any, **_: Any) -> None:
    """With the SQL transport, a pool's idle process holds the lock on the pool's pipe.

    If it is killed, no job ever runs again. So the worker ends, and `serve` starts another.
    """
    from celery.worker.state import active_requests

    def on_process_down(process: Any) -> None:
        was_idle = all(request.worker_pid != process.pid for request in list(active_requests))
        if was_idle and process.exitcode == -signal.SIGKILL:
            os._exit(1)

    if not settings.BROKER_URL:
        sender.pool._pool.on_process_down = on_process_down


def _delete_delivered_messages() -> None:
    """kombu's SQL transport only marks them."""
    if not settings.BROKER_URL:
        path = data_folder.folder() / QUEUE_FILE
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path)) as queue, queue:
            queue.execute("DELETE FROM kombu_message WHERE NOT visible")
