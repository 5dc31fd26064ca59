"""Things that go wrong. Each lasts for a `with` block, and first checks what callers then meet."""

import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.product import until

PROMPT_SECONDS = 10
_ROW = [{"train": "1", "code": "A", "start": "2024-01-01"}]


def status(product, method, path, url=None, **request):
    return product.http.request(
        method, f"{url or product.url}/v1{path}", timeout=PROMPT_SECONDS, **request
    ).status_code


def assert_named(product, part):
    until(lambda: part in product.outside.get(f"{product.url}/health").text, PROMPT_SECONDS)


@contextmanager
def _stopped(*servers):
    for server in servers:
        server.stop()
    yield
    for server in servers:
        server.spawn()
    for server in servers:
        server.await_answer()


@contextmanager
def a_worker_dies(cluster, rng):
    with _stopped(cluster.members[rng.choice(["worker", "worker'"])]):
        yield


@contextmanager
def a_copy_dies(cluster, rng):
    name = rng.choice(["gateway", "ingest", "gt", "model", "text"])
    with _stopped(cluster.members[name]):
        for path in 3 * ("/fleets", "/fleets/f/predictions", "/fleets/f/failure-types", "/text/classifiers"):
            assert status(cluster, "GET", path, cluster.gateways[1]) == 200
        yield


@contextmanager
def a_service_dies(cluster, rng):
    name, path = rng.choice([("ingest", "/fleets"), ("gt", "/fleets/f/days"), ("model", "/fleets/f/alerts")])
    with _stopped(cluster.members[name], cluster.members[f"{name}'"]):
        assert (status(cluster, "GET", path), status(cluster, "GET", "/text/classifiers")) == (503, 200)
        assert_named(cluster, f"{name} service")
        yield


@contextmanager
def postgresql_crashes(cluster, _):
    with _stopped(cluster.servers.postgres):
        assert status(cluster, "GET", "/fleets/f/predictions") == status(cluster, "GET", "/jobs") == 503
        assert_named(cluster, "database")
        assert cluster.outside.get(f"{cluster.url}/health/live").is_success
        yield


@contextmanager
def redis_is_emptied(cluster, _):
    cluster.servers.redis.client.flushall()
    yield


@contextmanager
def redis_dies(cluster, _):
    with _stopped(cluster.servers.redis):
        assert_named(cluster, "broker")
        assert cluster.client.fleet("other").upload("logs", _ROW).read == 1
        yield


@contextmanager
def the_store_stops(cluster, _):
    with _stopped(cluster.servers.s3):
        assert status(cluster, "POST", "/fleets/other/logs", json=_ROW) == 503
        assert status(cluster, "GET", "/fleets/f/alerts") == 200
        assert_named(cluster, "file store")
        yield


@contextmanager
def a_process_dies(product, rng):
    name = rng.choice(["short", "short", "long", "gateway", "ingest", "gt", "model", "text"])
    (killed := product.children()[name]).kill()
    yield
    until(lambda: product.children().get(name, killed) != killed)


@contextmanager
def everything_dies(product, _):
    product.kill_everything()
    yield
    product.start()


@contextmanager
def the_disk_fills(product, _):
    with (filler := product.disk / "filler").open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(1 << 20))
    # A job that ends meanwhile frees a little.
    assert status(product, "POST", "/fleets/other/logs", content=b"x" * 50_000_000) == 503
    assert status(product, "GET", "/fleets/f/alerts") == 200
    yield
    filler.unlink()


ON_A_CLUSTER = [
    a_worker_dies,
    postgresql_crashes,
    a_copy_dies,
    the_store_stops,
    a_service_dies,
    redis_is_emptied,
    redis_dies,
]
ON_ONE_MACHINE = [a_process_dies, the_disk_fills, a_process_dies, everything_dies]


@contextmanager
def small_disk(product):
    """Put the product's data on a disk that only its own processes see.

    False where the system allows none.
    """
    product.data.mkdir()
    mounting = 'mount -t tmpfs -o size=300m tmpfs "$0" && echo ready && cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", mounting, product.data]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        product.within = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        product.disk = Path(f"/proc/{holder.pid}/root{product.data}")
        yield bool(holder.stdout.readline())
