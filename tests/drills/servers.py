"""Private servers on loopback, which a drill may stop and start as it likes."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.real_site import free_port, wait_for


def program(name):
    folders = [
        "/usr/sbin",
        os.environ["PATH"],
        # Debian's own wrapper would run the system's node.
        "/usr/lib/rabbitmq/bin",
        *map(str, Path("/usr/lib/postgresql").glob("*/bin")),
    ]
    return shutil.which(name, path=os.pathsep.join(folders[::-1])) or pytest.skip(f"needs {name}")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    stop_signal = signal.SIGKILL
    run_as = None

    def __init__(self):
        self.port = free_port()
        self.process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="recsite-drill-"))
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def is_ready(self):
        return is_listening(self.port)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, self.command())),
                cwd=self.folder,
                env=os.environ | self.environment(),
                stdout=log,
                stderr=log,
                user=self.run_as,
            )
        wait_for(lambda: self.process.poll() is not None or self.is_ready(), seconds=180)
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def environment(self):
        return {}

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(30)
            self.process = None


class Redis(Server):
    def __init__(self, *options):
        super().__init__()
        self.options = options

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        address = ["--bind", "127.0.0.1", "--port", self.port]
        return [program("redis-server"), *address, "--save", "", *self.options]


class PortMapper(Server):
    """Erlang's, which RabbitMQ would otherwise start on every interface, and leave running."""

    def command(self):
        return [program("epmd"), "-address", "127.0.0.1", "-port", self.port]


class RabbitMQ(Server):
    stop_signal = signal.SIGTERM

    def __init__(self, port_mapper, *settings):
        super().__init__()
        self.port_mapper, self.settings = port_mapper, settings
        self.cluster_port = free_port()

    @property
    def url(self):
        return f"amqp://guest:guest@127.0.0.1:{self.port}/"

    def environment(self):
        return {
            "HOME": str(self.folder),
            "ERL_AFLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(self.port_mapper.port),
            "RABBITMQ_CONFIG_FILE": str(self.folder / "rabbitmq.conf"),
            "RABBITMQ_DIST_PORT": str(self.cluster_port),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(self.folder / "plugins"),
            "RABBITMQ_LOGS": "-",
            "RABBITMQ_MNESIA_BASE": str(self.folder),
            "RABBITMQ_NODENAME": "drill@localhost",
            # How often it looks for overdue acknowledgements, in milliseconds.
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-rabbit channel_tick_interval 500",
        }

    def command(self):
        lines = [f"listeners.tcp.1 = 127.0.0.1:{self.port}", *self.settings, ""]
        (self.folder / "rabbitmq.conf").write_text("\n".join(lines))
        return [program("rabbitmq-server")]


class Postgres(Server):
    # Its "immediate" stop: no goodbyes, and crash recovery at the next start.
    stop_signal = signal.SIGQUIT
    run_as = "postgres" if os.geteuid() == 0 else None

    @property
    def url(self):
        return f"postgres://postgres@127.0.0.1:{self.port}/postgres"

    def prepare(self):
        if self.run_as:
            shutil.chown(self.folder, self.run_as)
        create = [program("initdb"), "-A", "trust", "-U", "postgres", "-E", "UTF8", "-N", "data"]
        subprocess.run(create, cwd=self.folder, user=self.run_as, check=True, capture_output=True)

    def command(self):
        return [
            program("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            self.port,
            "-k",
            self.folder,
        ]

    def is_ready(self):
        ask = [program("pg_isready"), "-qh", "127.0.0.1", "-p", str(self.port)]
        return subprocess.run(ask).returncode == 0


class PgBouncer(Server):
    """In transaction mode, in front of every database of the server at this URL."""

    def __init__(self, postgres, **settings):
        super().__init__()
        self.postgres, self.settings = urlsplit(postgres), settings

    @property
    def url(self):
        return self.postgres._replace(netloc=f"pooled@127.0.0.1:{self.port}").geturl()

    def prepare(self):
        server = self.postgres
        target = f"host={server.hostname} port={server.port or 5432} user={server.username}"
        target += f" password={server.password}" if server.password else ""
        settings = {
            "listen_addr": "127.0.0.1",
            "listen_port": self.port,
            "unix_socket_dir": "",
            "auth_type": "any",
            "pool_mode": "transaction",
            "max_prepared_statements": 200,
        } | self.settings
        lines = ["[databases]", f"* = {target}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in settings.items()]
        (self.folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")

    def command(self):
        user = ["--user", "nobody"] if os.geteuid() == 0 else []
        return [program("pgbouncer"), *user, "pgbouncer.ini"]


class S3(Server):
    """SeaweedFS, with one bucket."""

    def __init__(self):
        super().__init__()
        self.ports = {
            f"-{part}.port{kind}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        } | {"-s3.port": self.port, "-s3.port.iceberg": 0}

    def environment(self):
        return {"AWS_ACCESS_KEY_ID": "drill", "AWS_SECRET_ACCESS_KEY": "drill-secret"}

    @property
    def site_variables(self):
        return self.environment() | {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "RECSITE_STORAGE_URL": "s3://recsite/drill",
            "RECSITE_SECRET_KEY": "the-same-on-every-host-of-this-drill",
        }

    def command(self):
        ports = [f"{option}={port}" for option, port in self.ports.items()]
        local = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
        small = ["-master.volumeSizeLimitMB=64", "-volume.max=32", "-master.raftHashicorp"]
        return [program("weed"), "server", "-s3", "-dir=.", *local, *small, *ports]

    def is_ready(self):
        import boto3
        from botocore.exceptions import BotoCoreError, ClientError

        if not super().is_ready():
            return False
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=f"http://127.0.0.1:{self.port}",
            aws_access_key_id="drill",
            aws_secret_access_key="drill-secret",
        )
        try:
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket="recsite")
            self.client.put_object(Bucket="recsite", Key="ready", Body=b"x" * 9999)
        except BotoCoreError, ClientError:
            return False
        return True

    def files(self):
        listing = self.client.list_objects_v2(Bucket="recsite", Prefix="drill/")
        return [each["Key"].removeprefix("drill/") for each in listing.get("Contents", [])]


def share_storage(settings, port):
    """Have the site in this process use the store on this port."""
    options = {
        "endpoint_url": f"http://127.0.0.1:{port}",
        "region_name": "us-east-1",
        "access_key": "drill",
        "secret_key": "drill-secret",
        "bucket_name": "recsite",
        "location": "drill",
    }
    shared = {"BACKEND": "recsite.core.storage.s3.ImpatientS3Storage", "OPTIONS": options}
    settings.STORAGES = settings.STORAGES | {"default": shared}
    settings.SHARED_STORAGE = True


class Nginx(Server):
    stop_signal = signal.SIGTERM

    def __init__(self, *replicas):
        super().__init__()
        self.replicas = replicas
        self.key = replicas[0].key

    def command(self):
        upstreams = " ".join(f"server 127.0.0.1:{replica.port};" for replica in self.replicas)
        temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; pid pid; events {{}}
            http {{
                access_log off; {" ".join(f"{name}_temp_path .;" for name in temporary)}
                upstream recsite {{ {upstreams} }}
                server {{
                    listen 127.0.0.1:{self.port};
                    location / {{ proxy_pass http://recsite; proxy_set_header Host $http_host; }}
                }}
            }}""")
        return [program("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "log"]
