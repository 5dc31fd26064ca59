"""Records that several files hold exactly alike, as overlapping downloads do. They need no merging."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from infra.tables.cells import Flags, flags


def echoes(rows: pa.Table, hashes: NDArray[np.uint64], cells: list[str]) -> tuple[Flags, Flags]:
    """The rows of those keys that each file has once and with the same cells; and which are their last.

    `hashes` are of the keys. Where two collide the cells differ, so they merely take the long way.
    """
    source = rows["upload"].to_numpy().astype(np.int64) << 32 | rows["file"].to_numpy()
    order = np.lexsort((source, hashes))
    begins = np.append(True, hashes[order[1:]] != hashes[order[:-1]])
    key, before = np.empty_like(order), np.empty_like(order)
    key[order], before[order] = np.cumsum(begins) - 1, np.where(begins, -1, np.roll(order, 1))
    later = np.flatnonzero(before >= 0)
    earlier = before[later]

    alike = source[later] != source[earlier]
    for name in cells:
        if rows[name].null_count < len(rows):
            one, other = rows[name].take(later), rows[name].take(earlier)
            alike &= flags(pc.coalesce(pc.equal(one, other), pc.and_(one.is_null(), other.is_null())))
    numbered = pc.not_equal(pc.coalesce(rows["n"], rows["skipped"]), 0)
    needs_merging = np.zeros(len(rows), np.bool_)
    needs_merging[key[later[~alike]]] = True
    needs_merging[key[flags(numbered) | flags(rows["variable"].is_valid())]] = True
    last = np.ones(len(rows), np.bool_)
    last[earlier] = False
    return ~needs_merging[key], last
