import os
import tempfile
import uuid

import pytest
from hypothesis import HealthCheck, settings

from tests.cluster import Cluster
from tests.product import Product
from tests.servers import MISSING, Servers

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    # Code that runs inside the test process must never touch the developer's own installation.
    folder = tempfile.TemporaryDirectory(prefix="railcast-tests-")
    config.add_cleanup(folder.cleanup)
    for name in [name for name in os.environ if name.startswith("RAILCAST_")]:
        del os.environ[name]
    os.environ["RAILCAST_DATA"] = folder.name


def pytest_addoption(parser):
    parser.addoption(
        "--cluster", action="store_true", help="Run the shared installation's tests on a cluster."
    )


def pytest_collection_modifyitems(config, items):
    if config.option.cluster:
        items[:] = [item for item in items if "product" in item.fixturenames]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI may skip nothing. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def servers():
    if MISSING:
        pytest.skip(f"A cluster's servers are not installed: {', '.join(MISSING)}")
    with Servers() as running:
        yield running


@pytest.fixture(scope="session")
def product(request, tmp_path_factory):
    """One running installation for all tests that leave it running."""
    folder, chosen = (
        tmp_path_factory.mktemp("product"),
        {"max_upload_mb": 200, "webhook_networks": "127.0.0.1"},
    )
    with (
        Cluster(folder, request.getfixturevalue("servers"), spread_rows=20_000, **chosen)
        if request.config.option.cluster
        else Product(folder, **chosen)
    ) as running:
        yield running
    assert [line for line in running.log.read_text().splitlines() if '"level": "ERROR"' in line] == []


@pytest.fixture
def client(product):
    return product.client


@pytest.fixture
def http(product):
    """Plain HTTP under /v1, with the admin key."""
    return product.http


@pytest.fixture(scope="session")
def new_fleet(product):
    def make(**chosen):
        fleet = product.client.fleet(f"fleet-{uuid.uuid4().hex[:8]}")
        fleet.put(**chosen)
        return fleet

    return make


@pytest.fixture
def fleet(new_fleet):
    return new_fleet(timezone="Europe/Berlin")


@pytest.fixture
def file_of(tmp_path):
    def write(content, name="upload.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write
