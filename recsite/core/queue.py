"""Celery. It has two tasks: run a job, and see what is due."""

import logging
import os
import sqlite3
from contextlib import closing, suppress

from celery import Celery
from django.conf import settings
from django.db import close_old_connections
from filelock import FileLock

from recsite.core import data_folder, jobs, schedule

logger = logging.getLogger(__name__)

TICK_SECONDS = 5
QUEUE_FILE = "queue.db"

if settings.BROKER_URL:
    broker_url = settings.BROKER_URL
    transport_options = {"socket_connect_timeout": 1, "socket_timeout": 5}
else:
    broker_url = f"sqla+sqlite:///{data_folder.folder() / QUEUE_FILE}"
    transport_options = {}
# Celery prefers these to its configuration, and would lead the demo to a real site's broker.
for name in ("CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL"):
    os.environ.pop(name, None)

app = Celery("recsite", broker=broker_url, fixups=[])
app.conf.update(
    broker_transport_options=transport_options,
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
    try:
        jobs.run(job_id)
    finally:
        close_old_connections()


@app.task(name="tick")
def tick() -> None:
    schedule.run_due()
    _delete_delivered_messages()


def send(job_id: str, queue: str) -> None:
    """Try once, briefly. The job's row is safe, and is sent again if this message is lost."""
    try:
        create_embedded_queue()
        options = transport_options | {"max_retries": 0}
        with app.connection_for_write(transport_options=options) as connection:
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


def _delete_delivered_messages() -> None:
    """kombu's SQL transport only marks them."""
    if not settings.BROKER_URL:
        path = data_folder.folder() / QUEUE_FILE
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path)) as queue, queue:
            queue.execute("DELETE FROM kombu_message WHERE NOT visible")
