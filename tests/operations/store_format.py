"""Make the data folder that later releases must open: `python -m tests.operations.store_format NUMBER`."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.operations import depot
from tests.product import Product

FORMATS = Path(__file__).parent / "formats"


def main(number):
    with (
        tempfile.TemporaryDirectory() as folder,
        Product(Path(folder), key="a-key-that-is-retired") as product,
    ):
        fleet = depot.fill(product.client, "kept", depot.simulated(product.folder / "files"))
        expected = {"key": product.client.create_key("reader").key}
        expected["stored"] = depot.everything(product.client, "kept")
        product.backup(product.folder / "archive" / "data")
        depot.add_a_day(fleet)
        expected["a day later"] = depot.everything(product.client, "kept")
        (product.folder / "archive" / "expected.json").write_text(json.dumps(expected))
        shutil.make_archive(FORMATS / number, "xztar", product.folder / "archive")


if __name__ == "__main__":
    main(sys.argv[1])
