import os
import tempfile
import uuid

import pytest
from hypothesis import HealthCheck, settings

from tests.product import Product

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


@pytest.fixture(scope="session")
def product(tmp_path_factory):
    """One running installation for all tests that leave it running."""
    with Product(
        tmp_path_factory.mktemp("product"), max_upload_mb=200, webhook_networks="127.0.0.1"
    ) as running:
        yield running
    assert '"level": "ERROR"' not in running.log.read_text()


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
