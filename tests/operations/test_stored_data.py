"""What users have stored opens again: in a later release, from a backup, and on a cluster."""

import json
import sqlite3
import tarfile
from contextlib import closing

import pyarrow.parquet as pq
import pytest

from railcast.client import Railcast
from tests.cluster import Cluster
from tests.operations import depot
from tests.operations.store_format import FORMATS
from tests.product import Product

ARCHIVES = sorted(FORMATS.glob("*.tar.xz"))


def unpacked(archive, folder):
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return json.loads((folder / "expected.json").read_text())


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_it_is_whole(product, expected):
    reader = Railcast(product.url, expected["key"])
    depot.assert_same(expected["stored"], depot.everything(reader, "kept"))
    listed = reader.fleet("kept").predictions(first="2000-01-01").table()
    depot.assert_same(reader.fleet("kept").risk_table(), listed)
    whole = pq.read_table(reader.fleet("kept").parquet("predictions", first="2000-01-01"))
    depot.assert_same(whole.drop_columns(["issued", "forecasts"]).to_pydict(), listed)
    depot.add_a_day(product.client.fleet("kept"))
    depot.assert_same(expected["a day later"], depot.everything(reader, "kept"))
    assert expected["a day later"]["predictions"] != expected["stored"]["predictions"]


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
def test_a_folder_of_every_format_gives_the_same_predictions_and_labels(archive, tmp_path):
    expected = unpacked(archive, tmp_path)
    with Product(tmp_path) as product:
        assert_it_is_whole(product, expected)


def test_a_newer_releases_folder_is_refused_untouched(tmp_path):
    unpacked(ARCHIVES[-1], tmp_path)
    product = Product(tmp_path, key=None)
    with closing(sqlite3.connect(product.data / "railcast.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = contents(product.data)
    for command in (
        ("up", "--port", 0, "--data"),
        ("restore", "--data", tmp_path / "new"),
        ("backup", tmp_path / "b", "--data"),
    ):
        done = product.run(*command, product.data)
        assert (done.returncode, "newer Railcast" in done.stderr) == (1, True)
        assert contents(product.data) == before


@pytest.mark.parametrize("and_back", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_an_installation_moves_to_a_cluster_and_back_while_a_job_waits(servers, tmp_path, and_back):
    expected = unpacked(ARCHIVES[-1], tmp_path)
    cluster = Cluster(tmp_path, servers, copies=1, workers=1)
    assert "Leave one" in cluster.run("backup", tmp_path / "unclear", "--data", tmp_path / "data").stderr
    assert cluster.run("restore", tmp_path / "data").returncode == 0
    assert "has been used" in cluster.run("restore", tmp_path / "data").stderr
    with cluster:
        assert_it_is_whole(cluster, expected)
        if not and_back:
            return
        deleted = cluster.client.fleet("kept").train("air", method="logistic").id
        cluster.client.fleet("kept").delete_model(deleted)
        cluster.members["worker"].stop()
        waiting = cluster.client.fleet("kept").start_upload("codes", [{"code": "A", "description": "车门"}])
        cluster.backup(tmp_path / "backup")

    (tmp_path / "home").mkdir()
    home = Product(tmp_path / "home")
    assert home.run("restore", tmp_path / "backup", "--data", home.data).returncode == 0
    with home:
        assert home.client.wait(waiting).result["stored"] == 1
        home.client.fleet("kept").settle()
        depot.assert_same(expected["a day later"], depot.everything(home.client, "kept"))
        assert home.client.fleet("kept").train("air", method="logistic").id > deleted


def test_a_backup_with_a_damaged_or_missing_file_is_refused(tmp_path):
    unpacked(ARCHIVES[-1], tmp_path)
    product = Product(tmp_path)
    assert product.run("backup", tmp_path / "backup", "--data", tmp_path / "data").returncode == 0
    file = next(tmp_path.glob("backup/files/models/*/*"))
    for spoil, words in (
        (lambda: file.write_text("{}"), "is damaged"),
        (file.unlink, "lacks 1 of its files"),
    ):
        spoil()
        done = product.run("restore", tmp_path / "backup", "--data", tmp_path / "new")
        assert (done.returncode, words in done.stderr) == (1, True)
        assert not (tmp_path / "new").exists()


def test_a_store_and_a_database_that_do_not_belong_together_are_refused(tmp_path):
    def prepare(data, store):
        return Product(tmp_path, data=tmp_path / data, store_url=tmp_path / store).run("migrate")

    assert prepare("one", "store").returncode == 0
    assert "belongs to another database" in prepare("two", "store").stderr
    assert "lacks the files" in prepare("one", "elsewhere").stderr
    assert prepare("two", "elsewhere").returncode == 0
