"""Stored predictions: a model's trains are spread over a few sheets, each sorted by train and day."""

import zlib
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq

from infra import store

SHARDS = 16
PLACES = range(3)
SCHEMA = pa.schema(
    {
        "train": pa.string(),
        "day": pa.int32(),
        "status": pa.int8(),
        "risk": pa.float32(),
        "alert": pa.bool_(),
        "in_sample": pa.bool_(),
        **{f"reason_{place}": pa.int16() for place in PLACES},
        **{f"{name}_{place}": pa.float32() for name in ("contribution", "figure") for place in PLACES},
        "issued": pa.timestamp("us", "UTC"),
    }
)


def shard_of(train: str) -> str:
    return str(zlib.crc32(train.encode()) % SHARDS)


def read_sheet(key: str | None) -> pa.Table:
    return pq.ParquetFile(store.path(key)).read().combine_chunks() if key else SCHEMA.empty_table()


def write_sheet(rows: pa.Table) -> str:
    with store.scratch() as folder:
        repeating = [field.name for field in SCHEMA if not pa.types.is_floating(field.type)]
        pq.write_table(
            rows, folder / "sheet.parquet", use_dictionary=repeating, write_statistics=["train", "day"]
        )
        return store.put(folder / "sheet.parquet", "predictions")


def issued_at(moment: datetime, size: int) -> pa.Array:
    return pa.repeat(pa.scalar(moment, SCHEMA.field("issued").type), size)
