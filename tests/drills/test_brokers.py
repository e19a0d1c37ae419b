"""What is particular to each broker."""

from contextlib import contextmanager

import pytest
import trustme

from tests.drills.servers import PortMapper, RabbitMQ, Redis, is_listening
from tests.drills.sleepy_site import SleepySite
from tests.real_site import free_port, wait_for

pytestmark = pytest.mark.drill


@contextmanager
def rabbitmq(*settings):
    with PortMapper() as mapper, RabbitMQ(mapper, *settings) as broker:
        yield broker


def test_jobs_may_outlast_rabbitmqs_timeouts(tmp_path):
    """The third job waits in the worker, unacknowledged, for longer than RabbitMQ allows."""
    with (
        rabbitmq("consumer_timeout = 2000", "heartbeat = 2") as broker,
        SleepySite(tmp_path, broker.url) as site,
    ):
        site.enqueue(12, 12, 0)
        site.serve("--only", "worker", ready=False)
        wait_for(lambda: site.count("done", 1) == 3, pause=3)
        assert "acknowledgement on channel" in site.log
        assert "Restarting" not in site.log


def test_a_rabbitmq_that_blocks_senders_holds_no_request_for_good(tmp_path):
    with (
        rabbitmq("disk_free_limit.absolute = 1000000GB") as broker,
        SleepySite(tmp_path, broker.url) as site,
    ):
        site.enqueue(0)
        assert site.count("queued", 0) == 1


@pytest.mark.parametrize("scheme", ["rediss", "amqps"])
def test_a_brokers_certificate_must_be_trusted_and_name_its_host(tmp_path, scheme):
    authority, port = trustme.CA(), free_port()
    trusted, own = tmp_path / "authority.pem", tmp_path / "broker.pem"
    authority.cert_pem.write_to_path(trusted)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own)
    if scheme == "rediss":
        files = ["--tls-cert-file", own, "--tls-key-file", own]
        broker = Redis("--tls-port", port, "--tls-auth-clients", "no", *files)
    else:
        files = [f"ssl_options.{name} = {own}" for name in ("certfile", "keyfile")]
        broker = rabbitmq(f"listeners.ssl.1 = 127.0.0.1:{port}", *files)
    url = f"{scheme}://127.0.0.1:{port}"
    with broker, SleepySite(tmp_path, url) as site:
        wait_for(lambda: is_listening(port))
        assert "certificate verify failed" in site.enqueue(0)
        # A name for the same address, which the certificate does not list.
        site.env |= {"SSL_CERT_FILE": str(trusted), "CELERY_BROKER_URL": url.replace(".0.0", "")}
        assert "mismatch" in site.enqueue(1)
        site.env["CELERY_BROKER_URL"] = url
        assert site.enqueue(2) == ""
        site.serve("--only", "worker", ready=False)
        wait_for(lambda: site.count("done", 1) == 1, pause=2)
