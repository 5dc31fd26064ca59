"""The ways in which people and programs write a date and a time.

A cell's shape is its text with every digit made a 9. A column of millions of cells has a handful of
shapes, so each is matched once, and tells where in the cell the year, the month and so on stand.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from infra.errors import Problem, quoted

Order = Literal["dmy", "mdy", "ymd"]

_MONTHS = "jan|jän feb mar|mär|mrz|maer apr may|mai jun jul aug sep oct|okt nov dec|dez"
_NAMED_OFFSETS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "mez": 1, "cest": 2, "mesz": 2}
_ZONE = rf"\s*(?P<zone>{'|'.join(_NAMED_OFFSETS)})?\s*(?:(?P<sign>[+-])(?P<oh>99?):?(?P<om>99)?)?"
_CLOCK = (
    r"(?:(?:t|_|,?\s+(?:um |at )?|(?<=[日号]))(?P<half>上午|下午)?\s*(?P<H>99?)[:.时点](?P<M>99?)分?"
    rf"(?:[:.]?(?P<S>99?)秒?(?:[.,](?P<f>9+))?)?\s*(?P<noon>[ap]\.?m\.?)?(?:uhr)?{_ZONE})?"
)
_WEEKDAY = r"(?:(?:mo|di|mi|do|fr|sa|so|tu|we|th|su)[a-z]*\.?,?\s+)?"
_SPELLINGS = [
    re.compile(rf"\s*{spelling}\s*")
    for spelling in (
        rf"{_WEEKDAY}(?P<Y>9999)\s*[-/.年]\s*(?P<m>99?)\s*[-/.月]\s*(?P<d>99?)\s*?[日号]?{_CLOCK}",
        rf"{_WEEKDAY}(?P<a>99?)(?P<mark>[-/.])\s*(?P<b>99?)(?P=mark)\s*(?P<c>9999|99){_CLOCK}",
        rf"{_WEEKDAY}(?P<d>99?)(?:st|nd|rd|th)?[-./ ]*(?P<month>[a-zä]{{3,9}})[-./, ]*(?P<Y>9999|99){_CLOCK}",
        rf"{_WEEKDAY}(?P<month>[a-zä]{{3,9}})[-./ ]*(?P<d>99?)(?:st|nd|rd|th)?[-./, ]+(?P<Y>9999|99){_CLOCK}",
        r"(?P<epoch>9{9,10})(?:[.,](?P<f>9+))?",
        r"(?P<epoch>9{10})(?P<f>(?:999){1,3})(?:\.9)?",
        rf"(?P<Y>9999)(?P<m>99)(?P<d>99)(?:[t _]?(?P<H>99)(?P<M>99)(?P<S>99)?{_ZONE})?",
        rf"(?P<Y>9999)(?P<m>99)(?P<d>99){_CLOCK}",
        r"(?P<serial>99999)(?:[.,](?P<part>9+))?",
    )
]
_DIGIT_FIELDS = {"Y", "m", "d", "a", "b", "c", "H", "M", "S", "f", "oh", "om", "epoch", "serial", "part"}
_SHOWN = {"Y": "Y", "m": "M", "d": "D", "H": "h", "M": "m", "S": "s", "f": "f", "oh": "h", "om": "m"}


@dataclass(frozen=True)
class DateFormat:
    """What the option `date_format` settles."""

    order: Order
    run_together: re.Pattern[str] | None = None
    """For formats such as `%d%m%Y`, whose shape alone says nothing."""

    @classmethod
    def parse(cls, text: str) -> "DateFormat":
        date_part = re.split(r"%[HI]|[ T]hh?|[ T]HH?", text)[0].lower().replace("%y", "y")
        letters = date_part.replace("%b", "m").replace("%e", "d").translate(str.maketrans("tj", "dy", "%"))
        order = "".join(dict.fromkeys(re.findall("[dmy]", letters)))
        if order not in ("dmy", "mdy", "ymd"):
            raise Problem(
                f"date_format: {quoted(text)} is not understood. Write it like %d/%m/%Y or MM/DD/YYYY."
            )
        fields = {"d": "(?P<d>99)", "m": "(?P<m>99)", "y": "(?P<Y>9999|99)"}
        pattern = "".join(fields[letter] for letter in order) + r"(?:[t _]?(?P<H>99):?(?P<M>99):?(?P<S>99)?)?"
        joined = len(date_part.strip()) > 3 and letters.strip().isalpha()
        return cls(order, re.compile(pattern) if joined else None)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Shape:
    fields: dict[str, slice]
    """Where each number stands, in bytes. `a`, `b` and `c` are a date whose order is open."""
    month: int | None
    afternoon: bool | None
    """None on a 24-hour clock."""
    offset_sign: int
    named_offset_hours: int | None
    dotted: bool
    template: str

    def shown(self, order: Order) -> str:
        return self.template.translate(str.maketrans("\x01\x02\x03", order.upper()))


@lru_cache(maxsize=4096)
def understand(shape: str, run_together: re.Pattern[str] | None) -> Shape | None:
    spellings = [run_together, *_SPELLINGS] if run_together else _SPELLINGS
    lower = shape.lower()
    match = (
        next(filter(None, (spelling.fullmatch(lower) for spelling in spellings)), None)
        if len(lower) < 60
        else None
    )
    if match is None:
        return None
    found = {name: text for name, text in match.groupdict().items() if text}
    months = [at for at, names in enumerate(_MONTHS.split(), 1) if re.match(names, found.get("month", ""))]
    if "month" in found and not months:
        return None
    half = found.get("noon") or found.get("half")
    return Shape(
        fields={
            name: slice(len(lower[: match.start(name)].encode()), len(lower[: match.end(name)].encode()))
            for name in found.keys() & _DIGIT_FIELDS
        },
        month=months[0] if months else None,
        afternoon=half.startswith(("p", "下")) if half else None,
        offset_sign=-1 if found.get("sign") == "-" else 1,
        named_offset_hours=_NAMED_OFFSETS.get(found.get("zone", "")),
        dotted=found.get("mark") == ".",
        template=_template(shape, match, found),
    )


def _template(shape: str, match: re.Match[str], found: dict[str, str]) -> str:
    if "epoch" in found or "serial" in found:
        return "seconds since 1970" if "epoch" in found else "spreadsheet number"
    letters = list(shape)
    for name, letter in (_SHOWN | {"a": "\x01", "b": "\x02", "c": "\x03", "month": "M"}).items():
        if name in found:
            letters[match.start(name) : match.end(name)] = letter * len(found[name])
    return "".join(letters).strip()
