"""The real product, started as a user starts it."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from railcast.client import Railcast

KEY = "a-key-for-tests"
COMMAND = [sys.executable, "-m", "railcast"]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


@contextmanager
def memory_cap(processes, *, megabytes):
    """Each may take only so much more memory. Only Linux lets one process cap another."""
    with ExitStack() as undo:
        for process in (one for one in processes if hasattr(one, "rlimit")):
            undo.callback(process.rlimit, psutil.RLIMIT_DATA, before := process.rlimit(psutil.RLIMIT_DATA))
            process.rlimit(
                psutil.RLIMIT_DATA, (process.memory_info().data + megabytes * 1_000_000, before[1])
            )
        yield


class Product:
    def __init__(self, folder: Path, key=KEY, **settings):
        self.folder, self.data, self.key = folder, folder / "data", key
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("RAILCAST_", "AWS_"))
        }
        self.environment |= {"XDG_STATE_HOME": str(folder / "state"), "RAILCAST_API_KEY": key or ""}
        self.environment |= {f"RAILCAST_{name.upper()}": str(value) for name, value in settings.items()}
        self.log = folder / "railcast.log"
        self.within = []
        """A command to start it under."""
        self.process, self.outside = None, httpx.Client(trust_env=False, timeout=30)

    def start(self):
        with self.log.open("w") as log:
            arguments = [*self.within, *COMMAND, "up", "--data", str(self.data), "--port", "0"]
            self.process = subprocess.Popen(
                arguments, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        until(lambda: "is ready at" in self.log.read_text() or self.process.poll() is not None, 120)
        assert self.process.poll() is None, self.log.read_text()
        self.url = re.search(r"is ready at (\S+),", self.log.read_text())[1]
        self.key = self.key or (self.data / "admin.key").read_text().strip()
        self.client = Railcast(self.url, self.key)
        self.http = self.http_with(self.key)
        return self

    def http_with(self, key):
        headers = {"authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=f"{self.url}/v1", headers=headers, timeout=120, trust_env=False)

    def await_whole(self):
        def whole():
            with suppress(httpx.TransportError):
                return len(self.children()) == 7 and self.outside.get(f"{self.url}/health").is_success

        until(whole)

    def jobs_done(self):
        """The kind of each attempt, and its worker's process."""
        return re.findall(r'"Job \d+ \(([\w.]+)\) took.*"pid": (\d+)', self.log.read_text())

    def metrics(self):
        """By name and label values."""
        text = self.outside.get(f"{self.url}/metrics", headers={"authorization": f"Bearer {self.key}"}).text
        samples = (one for family in text_string_to_metric_families(text) for one in family.samples)
        return {(one.name, *one.labels.values()): one.value for one in samples}

    def run(self, *arguments, **options):
        """A client command."""
        return subprocess.run(
            [*COMMAND, *map(str, arguments)], env=self.environment, capture_output=True, text=True, **options
        )

    def children(self):
        """The processes that the launcher started, by what they run."""
        named = (
            (one, re.search(r"(?:serve|--lane) (\w+)", " ".join(one.cmdline()))) for one in self._alive()
        )
        return {name[1]: one for one, name in named if name}

    def _alive(self):
        children = psutil.Process(self.process.pid).children()
        return [one for one in children if one.status() != psutil.STATUS_ZOMBIE]

    def workers(self):
        """Those for short jobs."""
        return [one for name, one in self.children().items() if name.startswith(("short", "worker"))]

    def inside(self, code):
        """What this code prints when it runs with the installation's settings."""
        environment = {"RAILCAST_DATA": str(self.data)} | self.environment
        done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def backup(self, folder):
        done = self.run("backup", folder)
        assert done.returncode == 0, done.stderr
        return folder

    def kill_everything(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
