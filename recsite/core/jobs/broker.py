"""The Celery app, and how it reaches the broker."""

import logging
import os
import ssl
from typing import Any
from urllib.parse import urlsplit

from celery import Celery
from django.conf import settings

logger = logging.getLogger(__name__)

TASK = "run"
# With no timeouts, a broker that has stopped reading, as RabbitMQ does when it is short of
# memory or disk, would hold a request for good.
TRANSPORT_OPTIONS = {
    "redis": {"socket_connect_timeout": 1, "socket_timeout": 5},
    "memory": {"polling_interval": 0.02},
    "amqp": {"read_timeout": 2, "write_timeout": 2},
}
# Left alone, kombu takes any certificate from Redis, and one for any host from RabbitMQ.
TLS_CHECKS: dict[str, dict[str, Any]] = {
    "rediss": {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True},
    # None stands for the URL's host.
    "amqps": {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": None},
}

# With no broker, each worker fills a queue in its own memory from the table of jobs.
broker_url = settings.BROKER_URL or "memory://localhost"
scheme = urlsplit(broker_url).scheme
# Celery prefers these to its configuration, and would lead the demo to a real site's broker.
os.environ["CELERY_BROKER_URL"] = settings.BROKER_URL or ""
for name in ("CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL"):
    os.environ.pop(name, None)

app = Celery("recsite", broker=broker_url, fixups=[])
app.conf.update(
    broker_transport_options=TRANSPORT_OPTIONS.get(scheme.removesuffix("s"), {}),
    broker_use_ssl=TLS_CHECKS.get(scheme),
    # RabbitMQ closes the channel when a message has waited 30 minutes behind long jobs.
    broker_channel_error_retry=True,
    broker_connection_timeout=1,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    # From a broker, take few messages, which leaves the rest to other hosts. 0 takes all.
    worker_prefetch_multiplier=1 if settings.BROKER_URL else 0,
    worker_redirect_stdouts=False,
)


def send(job_id: str, queue: str) -> None:
    """Try once, briefly. The job's row is safe, and is sent again if this message is lost."""
    try:
        with app.connection_for_write(transport_options={"max_retries": 0}) as connection:
            app.send_task(TASK, [job_id], queue=queue, connection=connection, retry=False)
    except Exception as error:
        logger.warning(
            "The broker did not take job %s, which will be sent again: %s", job_id, error
        )
