"""A stream's outliers as a Parquet file, and as the API lists them."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from infra import store
from infra.clock import Zone
from model_service.monitors.readings import OUTLIER, Outliers

_RISING = ["index", "time", "reported"]


def write_outliers(outliers: Outliers) -> str | None:
    if not len(outliers):
        return None
    with store.scratch() as scratch:
        pq.write_table(
            pa.table({name: np.ascontiguousarray(outliers[name]) for name in OUTLIER.names or ()}),
            file := scratch / "outliers.parquet",
            use_dictionary=False,
            column_encoding=dict.fromkeys(_RISING, "DELTA_BINARY_PACKED"),
        )
        return store.put(file, "outliers")


def read_outliers(file: str | None) -> Outliers:
    if file is None:
        return np.empty(0, OUTLIER)
    table = pq.ParquetFile(store.path(file)).read()
    outliers = np.empty(len(table), OUTLIER)
    for name in table.column_names:
        outliers[name] = table[name].to_numpy()
    return outliers


def listed(
    files: Sequence[tuple[str, str | None, int]],
    variables: Sequence[str],
    clock: Zone,
    period: tuple[int, int] | None,
    offset: int,
    most: int | None,
) -> Iterator[pa.Table]:
    """Each file comes with its train and its number of rows."""

    def table(train: str, outliers: Outliers) -> pa.Table:
        return pa.table(
            {
                "train": pa.repeat(train, len(outliers)),
                "time": clock.iso(pa.array(outliers["time"]), pa.array(outliers["dated"])),
                "score": outliers["score"].round(6),
                "variable": pa.array(variables).take(pa.array(outliers["variable"])),
                "value": outliers["value"],
            }
        )

    yield table("", read_outliers(None))
    for train, file, rows in files:
        if most == 0:
            return
        if period is None and offset >= rows:
            offset -= rows
            continue
        outliers = read_outliers(file)
        if period:
            outliers = outliers[slice(*np.searchsorted(outliers["time"], period))]
        outliers, offset = outliers[offset:][:most], max(offset - len(outliers), 0)
        most = most and most - len(outliers)
        yield table(train, outliers)
