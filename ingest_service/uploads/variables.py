"""The columns that are no target: a variable's name, its slot, and its kind."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from infra.api.fleets import VariableKind
from infra.messages.fleet import ODOMETER, Slot
from infra.spelling import FALSE, NO, TRUE, YES, squeezed
from infra.tables.numbers import NUMBER

_ODOMETERS = {"odometerkm", "odometer", "laufleistung", "kilometerstand", "kmstand", "里程", "累计里程"}
_DECLARED: dict[VariableKind, str] = {
    "numeric": r"numeric|number|float|double|real|int|integer|long|u+\.?u+",
    "boolean": r"bool|boolean|bit",
    "state": r"state|status|hex|enum|wert|string|text",
}


def as_numbers(texts: pa.Array) -> pa.Array:
    """Null for a stray, and for what is too large to be a measurement."""
    try:
        numbers = texts.cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = pc.if_else(pc.match_substring_regex(texts, NUMBER), texts, None).cast(pa.float64())
    return pc.if_else(pc.less(pc.abs(numbers), 1e30), numbers, None)


def as_booleans(texts: pa.Array) -> pa.Array:
    words = pc.utf8_lower(texts)
    yes, no = (pc.is_in(words, pa.array(some)) for some in (YES, NO))
    return pc.if_else(pc.or_(yes, no), yes, None)


def name_and_slot(column: str) -> tuple[str, Slot]:
    if match := re.fullmatch(r"(.+?)[_ ]+(from|to)", column, re.IGNORECASE):
        return match[1], "from" if match[2].lower() == "from" else "to"
    return column, "plain"


def canonical(name: str, odometer: str | None) -> str:
    """The user's odometer, or else one with a usual name, is stored under the name that gives distance."""
    return ODOMETER if squeezed(name) in ({squeezed(odometer)} if odometer else _ODOMETERS) else name


def declared_kind(word: str | None) -> VariableKind | None:
    return next(
        (kind for kind, words in _DECLARED.items() if re.fullmatch(words, word or "", re.IGNORECASE)), None
    )


@dataclass
class KindEvidence:
    """What a sample of a variable's values looks like."""

    values: int = 0
    numbers: int = 0
    booleans: int = 0
    words: int = 0
    """Digits and A to F only, all of one length."""
    wordlike: int = 0
    """Of those, the ones that no one would write as a number: `0010`, `00FF`, `1E10`."""
    declared: VariableKind | None = None

    def see(self, cells: pa.Array) -> None:
        if self.values >= 5000:
            return
        cells = cells.drop_null()[:5000]
        self.values += len(cells)
        self.numbers += pc.match_substring_regex(cells, NUMBER).true_count
        self.booleans += pc.is_in(pc.utf8_lower(cells), pa.array(TRUE + FALSE)).true_count
        words = cells.filter(pc.match_substring_regex(cells, "^(0x)?[0-9A-Fa-f]{2,}$"))
        if len(words):
            lengths = pc.binary_length(words)
            words = words.filter(pc.equal(lengths, pc.mode(lengths)[0]["mode"]))
            self.words += len(words)
            self.wordlike += pc.match_substring_regex(words, "^0|[A-Fa-f]").true_count

    def _nearly_all(self, count: int) -> bool:
        strays = self.values - count
        return count > 0 and (strays <= self.values // 20 or (strays == 1 and count > 1))

    def kind(self) -> VariableKind:
        if self.declared:
            return self.declared
        if self._nearly_all(self.booleans):
            return "boolean"
        if self._nearly_all(self.words) and self.wordlike >= min(2, self.words):
            return "state"
        return "numeric" if self._nearly_all(self.numbers) else "state"
