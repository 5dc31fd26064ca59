"""Numbers as offices write them, respelled as programs do. What is no number stays as it is."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.errors import Problem, quoted
from infra.tables.cells import NO_VALUE, any_match, content, ends, per_distinct, same_width, trimmed

Mark = Literal["comma", "point"]

NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_WRITTEN_WITH: dict[Mark, str] = {
    "point": r"^[+-]?([1-9]\d{0,2}((,\d{3})+|([ ']\d{3})+)|\d*)(\.\d+)?([eE][+-]?\d+)?$",
    "comma": r"^[+-]?([1-9]\d{0,2}((\.\d{3})+|([ ']\d{3})+)|\d*)(,\d+)?([eE][+-]?\d+)?$",
}
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_UNIT = r"(?:[€$£¥元%]|°[CF]?|EUR|USD|CHF|CNY|RMB|m?bar|[kM]?Pa|psi|km/h|[kcm]?m|rpm|Hz|k?Wh?|min|kg)"
# Single letters need a space before them, or the hex word 1A would be one ampere.
_UNITS = rf" ?{_UNIT}| (?:[km]?[VAN]m?|[shK])"
_DECORATIONS = (
    ("−", "-"),
    (r"(\d),-{1,2}( ?€| EUR)?$", r"\1,00"),
    (r"^(-?)[€$£¥] ?([-\d][\d.,' ]*)$", r"\1\2"),
    (rf"^([+-]?[\d.,' ]*\d)(?:{_UNITS})$", r"\1"),
    (r"^\(([\d.,' ]*\d)\)$", r"-\1"),
    (r"^([\d.,' ]*\d)-$", r"-\1"),
)


_CHOOSE = "Pass decimal=comma or decimal=point."
_MIXED = "If the files differ in their mark, upload those of each style by themselves; else pass `decimal`."


def _ambiguous(example: str, column: str, advice: str = _CHOOSE) -> Problem:
    return Problem(
        f"Numbers such as {quoted(example)} in column {quoted(column)} are ambiguous: the mark may set off "
        f"thousands or decimals. {advice}"
    )


@dataclass
class MarkEvidence:
    """What the cells read so far say about the decimal mark, which alone settles `1.234` and `1,234`."""

    shown: defaultdict[str, Counter[Mark]] = field(default_factory=lambda: defaultdict(Counter))
    unsettled: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    assumed: defaultdict[str, set[Mark]] = field(default_factory=lambda: defaultdict(set))

    def add(self, other: "MarkEvidence") -> None:
        for column, marks in other.shown.items():
            self.shown[column] += marks
        for column, assumed in other.assumed.items():
            self.assumed[column] |= assumed
        self.unsettled += other.unsettled
        self.examples = other.examples | self.examples

    def settled(self, *, german_office: bool, one_table: bool) -> dict[str, Mark]:
        """The mark of each column with such cells: by its own other cells, or else by other columns'."""
        everywhere = sum(self.shown.values(), Counter[Mark]())
        marks: dict[str, Mark] = {}
        for column, example in self.examples.items():
            shown = self.shown[column] or everywhere
            mark: Mark = "comma" if shown["comma"] > shown["point"] else "point"
            means_thousands = ("." if mark == "comma" else ",") in example
            contradicted = shown.total() - shown[mark] > shown[mark] / 10
            # One stray `8,5` must not multiply a column of `8.512` by a thousand.
            thin = means_thousands and everywhere[mark] * 10 < self.unsettled[column]
            # Of several files, the one with `1.802` may be the one that has `7.85` in another column.
            if means_thousands and not one_table and everywhere.total() > everywhere[mark]:
                raise _ambiguous(example, column, _MIXED)
            if contradicted or thin or (not shown and german_office):
                raise _ambiguous(example, column, _CHOOSE if one_table or not contradicted else _MIXED)
            marks[column] = mark
        return marks


def read_numbers(
    column: str, texts: pa.Array, known: Mark | None, evidence: MarkEvidence, *, typed: bool
) -> pa.Array:
    """In a `typed` format, such as JSON or xlsx, `1.234` is a number already and can mean only one thing."""
    raw = content(texts)
    if not raw.translate(None, b"0123456789.-") and _plain(column, texts, raw, known, evidence, typed):
        return pc.if_else(np.diff(ends(texts)) > 0, texts, None)
    return per_distinct(
        texts, lambda distinct: _respelled(column, trimmed(distinct, NO_VALUE), known, evidence, typed)
    )


def _plain(
    column: str, texts: pa.Array, raw: bytes, known: Mark | None, evidence: MarkEvidence, typed: bool
) -> bool:
    """Whether cells of digits, points and minus signs can stay as they are.

    This spares most columns the rest.
    """
    if b"-" in raw and pc.any(pc.ends_with(texts, "-")).as_py():
        return False
    if typed or b"." not in raw:
        return True
    sample = texts[:500]
    shown = _count(sample, r"^-?(\d*\.(\d\d?|\d{4,})|(0|\d{4,})\.\d+)$")
    if known == "comma" or not shown or any_match(sample, r"\..*\."):
        return False
    evidence.shown[column]["point"] += shown
    return True


def _count(texts: pa.Array, pattern: str) -> int:
    return int(pc.sum(pc.match_substring_regex(texts, pattern)).as_py() or 0)


def _refuse_mixed_units(column: str, cells: pa.Array) -> None:
    """A unit is dropped, so 850 mbar would pass for a hundred times 8.5 bar.

    The long form's values are exempt.
    """
    written = pc.extract_regex(cells, rf"^[+-]?[\d.,' ]*\d(?P<unit>{_UNITS})$").drop_null()
    units = {unit.strip().replace("EUR", "€") for unit in pc.unique(written.field("unit")).to_pylist()}
    if len(units) > 1 and 2 * len(written) > len(cells) and not column.startswith("value"):
        raise Problem(
            f"The column {quoted(column)} mixes the units {', '.join(sorted(units))}. Convert it to one."
        )


def _respelled(
    column: str, cells: pa.Array, known: Mark | None, evidence: MarkEvidence, typed: bool
) -> pa.Array:
    bare = same_width(cells)
    _refuse_mixed_units(column, bare)
    for pattern, replacement in _DECORATIONS:
        bare = pc.replace_substring_regex(bare, pattern, replacement)
    point, comma = (pc.match_substring_regex(bare, _WRITTEN_WITH[mark]) for mark in _WRITTEN_WITH)
    if typed and pc.and_not(comma, point).true_count <= pc.and_not(point, comma).true_count:
        comma = pc.and_not(comma, pc.match_substring_regex(bare, NUMBER))
    shown = Counter[Mark]()
    shown["point"], shown["comma"] = pc.and_not(point, comma).true_count, pc.and_not(comma, point).true_count
    evidence.shown[column] += shown
    mark = known or ("comma" if shown["comma"] > shown["point"] else "point")
    unsettled = bare.filter(pc.and_(pc.and_(point, comma), pc.match_substring_regex(bare, _EITHER)))
    if len(unsettled) and known is None:
        evidence.unsettled[column] += len(unsettled)
        evidence.examples.setdefault(column, unsettled[0].as_py())
        evidence.assumed[column].add(mark)
        if typed and mark == "comma" and any_match(unsettled, r"\."):
            # Among cells typed with a comma, this may be such text too, or a real number.
            raise _ambiguous(unsettled.filter(pc.match_substring(unsettled, "."))[0].as_py(), column)
    as_comma = comma if mark == "comma" else pc.and_not(comma, point)
    by_comma = pc.replace_substring(pc.replace_substring_regex(bare, "[. ']", ""), ",", ".")
    return pc.if_else(
        as_comma, by_comma, pc.if_else(point, pc.replace_substring_regex(bare, "[, ']", ""), cells)
    )
