"""PostgreSQL, Redis and an S3 server on loopback, for the tests of a cluster."""

import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import redis
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.product import until

_FOLDERS = [
    os.environ["PATH"],
    *Path("/usr/lib/postgresql").glob("*/bin"),
    Path(__file__).parents[1] / ".servers/bin",
]
_SEARCHED = os.pathsep.join(map(str, _FOLDERS))
PROGRAMS = {
    name: shutil.which(name, path=_SEARCHED) for name in ("postgres", "initdb", "redis-server", "weed")
}
MISSING = [name for name, path in PROGRAMS.items() if path is None]
# Below the ports that the system hands out, so that none is taken while its server restarts.
_PORTS = iter(random.SystemRandom().sample(range(20_000, 32_000), 2000))


def free_port():
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no free port")


class Server:
    """One process, which a test may kill and start again."""

    stop_signal = signal.SIGKILL

    def __init__(self, command, log, **options):
        self._command, self._log, self._options, self.process = list(map(str, command)), log, options, None

    def spawn(self):
        with self._log.open("a") as log:
            self.process = psutil.Popen(self._command, stdout=log, stderr=log, **self._options)

    def answers(self):
        return True

    def await_answer(self):
        until(lambda: self.process.poll() is not None or self.answers(), 120)
        assert self.process.poll() is None, self._log.read_text()[-3000:]

    def start(self):
        self.spawn()
        self.await_answer()

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(self.stop_signal)
            self.process.wait(60)


class Postgres(Server):
    stop_signal = signal.SIGQUIT  # As in a crash: it recovers from its log at the next start.

    def __init__(self, folder):
        # It refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        (data := folder / "postgres").mkdir()
        if user:
            folder.chmod(0o755)
            shutil.chown(data, user)
        making = [
            PROGRAMS["initdb"],
            data,
            "--username=railcast",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-sync",
        ]
        subprocess.run(making, user=user, cwd=data, check=True, capture_output=True)
        self.port = free_port()
        command = [PROGRAMS["postgres"], "-D", data, "-h", "127.0.0.1", "-p", self.port, "-k", "", "-N", 300]
        super().__init__(
            [*command, "-c", "timezone=Asia/Shanghai"], folder / "postgres.log", user=user, cwd=data
        )

    def url(self, database="postgres"):
        return f"postgresql://railcast:a-password@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True


class Redis(Server):
    def __init__(self, folder):
        self.port = free_port()
        command = [PROGRAMS["redis-server"], "--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        super().__init__(command, folder / "redis.log", cwd=folder)
        self.client = redis.Redis("127.0.0.1", self.port)

    def answers(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()


class Seaweed(Server):
    """What keeps the S3 server's files."""

    def __init__(self, folder):
        (data := folder / "seaweed").mkdir()
        ports = {part: (free_port(), free_port()) for part in ("master", "volume", "filer")}
        self.filer = ports["filer"]
        command = [
            PROGRAMS["weed"],
            "server",
            "-filer",
            f"-dir={data}",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
        ]
        command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=1024", "-volume.max=100"]
        for part, (http, grpc) in ports.items():
            command += [f"-{part}.port={http}", f"-{part}.port.grpc={grpc}"]
        super().__init__(command, folder / "seaweed.log", cwd=data)

    def answers(self):
        with suppress(httpx.TransportError):
            return httpx.post(
                f"http://127.0.0.1:{self.filer[0]}/buckets/railcast/", trust_env=False
            ).is_success


class S3(Server):
    def __init__(self, folder, seaweed):
        port, (http, grpc) = free_port(), seaweed.filer
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "tests",
            "AWS_SECRET_ACCESS_KEY": uuid.uuid4().hex,
        }
        command = [
            PROGRAMS["weed"],
            "s3",
            f"-filer=127.0.0.1:{http}.{grpc}",
            "-ip.bind=127.0.0.1",
            f"-port={port}",
        ]
        command += [f"-port.grpc={free_port()}", "-port.iceberg=0"]
        super().__init__(command, folder / "s3.log", cwd=folder, env=os.environ | self.environment)

    def bucket(self, prefix):
        credentials = {name.lower(): value for name, value in self.environment.items()}
        options = {"client_options": {"allow_http": True}, "retry_config": {"max_retries": 0}}
        return S3Store("railcast", prefix=prefix, config=credentials, **options)

    def answers(self):
        with suppress(BaseError, FileNotFoundError):
            self.bucket("probe").put("any", b"x" * 5000)
            return self.bucket("probe").get("any").bytes()


class Servers(ExitStack):
    def __enter__(self):
        # Not pytest's own folder, which only its owner may enter.
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="railcast-servers-")))
        self.postgres, self.redis, seaweed = Postgres(folder), Redis(folder), Seaweed(folder)
        self.s3, self._installations = S3(folder, seaweed), 0
        try:
            for server in (self.postgres, self.redis, seaweed, self.s3):
                self.callback(server.stop)
                server.start()
        except BaseException:
            self.close()
            raise
        return self

    def new_installation(self):
        """The environment of one with its own database, queues and files."""
        self._installations += 1
        name = f"installation{self._installations}"
        with psycopg.connect(self.postgres.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.s3.environment | {
            "RAILCAST_DATABASE_URL": self.postgres.url(name),
            "RAILCAST_BROKER_URL": f"redis://127.0.0.1:{self.redis.port}/{self._installations % 16}",
            "RAILCAST_STORE_URL": f"s3://railcast/{name}",
        }
