"""Cleaning columns of text cells."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Flags = NDArray[np.bool_]

NOTHING = ("", "\\N", "NULL", "null", "Null", "#N/A", "#NV")
NO_VALUE = (
    *NOTHING,
    "NA",
    "N/A",
    "n/a",
    "NaN",
    "nan",
    "NaT",
    "None",
    "-",
    "–",
    "—",
    "#DIV/0!",
    "#VALUE!",
    "#WERT!",
)
"""`NA` may be a code or a label, but it is no measurement and no time."""


def content(texts: pa.Array) -> bytes:
    """All the cells' bytes in a row, for checks that are far quicker on one string than on many."""
    offsets = ends(texts)
    return bytes(memoryview(texts.buffers()[2] or b"")[offsets[0] : offsets[-1]])


def ends(texts: pa.Array) -> NDArray[np.int32]:
    if len(texts) == 0:
        return np.zeros(1, np.int32)
    return np.frombuffer(texts.buffers()[1], np.int32)[texts.offset : texts.offset + len(texts) + 1]


def flags(booleans: pa.Array) -> Flags:
    """As NumPy, with null as false."""
    return np.asarray(booleans.fill_null(False).to_numpy(zero_copy_only=False), np.bool_)


def per_distinct(texts: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Apply a change once to each different cell. Logs repeat a few values millions of times."""
    encoded = texts.dictionary_encode()
    return change(encoded.dictionary).take(encoded.indices)


def trimmed(texts: pa.Array, nothing: tuple[str, ...] = NOTHING) -> pa.Array:
    """Without spaces at the ends, and null where a cell stands for nothing."""
    raw = content(texts)
    if b"\x00" in raw:
        texts = pc.replace_substring(texts, "\x00", "")
    if not raw.isascii():
        texts = pc.utf8_normalize(pc.replace_substring_regex(texts, "[\u200b\ufeff]", ""), "NFC")
        texts = pc.replace_substring(texts, "\u00a0", " ")
    texts = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.is_in(texts, pa.array(nothing)), None, texts)


def same_width(texts: pa.Array) -> pa.Array:
    """Full-width digits and letters, as Chinese keyboards type them, made the usual ones."""
    return texts if content(texts).isascii() else pc.utf8_normalize(texts, "NFKC")


def identifiers(texts: pa.Array) -> pa.Array:
    """Ids without what spreadsheets do to them: `185001.0`, `185,001` and `="007"`.

    Among `1.1` and `1.2`, `1.0` stays.
    """

    def clean(distinct: pa.Array) -> pa.Array:
        distinct = pc.replace_substring_regex(trimmed(same_width(distinct)), r'^="(.+)"$', r"\1")
        grouped = pc.match_substring_regex(distinct, r"^[1-9]\d{0,2}(,\d{3})+$")
        distinct = pc.if_else(grouped, pc.replace_substring(distinct, ",", ""), distinct)
        whole = r"^(\d{3,})[.,]0+$" if any_match(distinct, r"^\d+[.,]\d*[1-9]") else r"^(\d+)[.,]0+$"
        return pc.replace_substring_regex(distinct, whole, r"\1")

    return per_distinct(texts, clean)


def any_match(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())
