"""The past records most like a text, by the cosine of their words and parts of words."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from scipy import sparse

from infra import store
from text_service.language.tokenizer import Words, has_chinese

_BUCKETS = 2**20
_LEAST_SIMILARITY = 0.05


@lru_cache(maxsize=100_000)
def _features(word: str) -> list[int]:
    parts = list(word) if has_chinese(word) else [word[at : at + 4] for at in range(len(word) - 3)]
    return [zlib.crc32(one.encode(errors="replace")) % _BUCKETS for one in (f" {word}", *parts)]


def _bag(words: Words) -> NDArray[np.int32]:
    return np.fromiter({feature for word, _ in words for feature in _features(word)}, np.int32)


def _rarity(texts_with: NDArray[np.integer], texts: int) -> NDArray[np.float64]:
    return np.asarray(1 + np.log((1 + texts) / (1 + texts_with)))


def write_index(texts: Iterable[Words], file: Path) -> None:
    bags = list(map(_bag, texts))
    features, starts = np.concatenate(bags), np.cumsum([0, *map(len, bags)])
    weights = _rarity(np.bincount(features)[features], len(bags))
    owners = np.repeat(np.arange(len(bags)), np.diff(starts))
    weights /= np.sqrt(np.bincount(owners, weights**2))[owners]
    sparse.save_npz(
        file, sparse.csr_array((weights.astype(np.float32), features, starts), (len(bags), _BUCKETS)).tocsc()
    )


@dataclass(frozen=True)
class PastRecords:
    index: sparse.csc_array
    rows: pa.Table

    def like(self, words: Words, most: int) -> list[dict[str, object]]:
        bag = np.sort(_bag(words))
        weights = _rarity(self.index.indptr[bag + 1] - self.index.indptr[bag], len(self.rows))
        similarity = self.index[:, bag] @ (weights / max(float(np.linalg.norm(weights)), 1))
        near = np.flatnonzero(similarity >= _LEAST_SIMILARITY)
        best = near[np.argsort(-similarity[near], kind="stable")[:most]]
        return [
            {
                "text": row.pop("text"),
                "label": row.pop("label"),
                "similarity": round(float(similarity[at]), 3),
                "columns": row,
            }
            for at, row in zip(best, self.rows.take(best).to_pylist(), strict=True)
        ]


@lru_cache(maxsize=4)
def past_records(index_file: str, table_file: str) -> PastRecords:
    return PastRecords(
        sparse.load_npz(store.path(index_file)),
        pq.ParquetFile(store.path(table_file)).read().combine_chunks(),
    )
