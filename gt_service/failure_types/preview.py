"""What a definition would match, and what it just misses."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from gt_service.cases.case import Case
from gt_service.cases.records import Record
from gt_service.cases.truth import Truth
from infra.api.truth import MatchedRecord, NearPair, Preview

_SHOWN = 50
_MARGIN_DAYS = 14


def preview(truth: Truth) -> Preview:
    records = sorted(truth.matched, key=lambda record: (-record.day, record.train, record.key))
    firm = [record for record in records if not record.doubtful]
    return Preview(
        basis=truth.outline.basis,
        notes=truth.outline.notes,
        matched=Counter(record.source for record in firm),
        matched_by=dict(Counter(record.matched_by for record in firm).most_common(_SHOWN)),
        cases=Counter(case.kind for case in truth.cases),
        matches=_varied(firm),
        negated=_varied(record for record in firm if record.negated),
        near_misses=_varied(record for record in records if record.doubtful),
        just_outside_window=list(islice(_near_pairs(truth), _SHOWN)),
    )


def _varied(records: Iterable[Record]) -> list[MatchedRecord]:
    """The latest of each wording, since fifty times the same text shows little."""
    shown: dict[object, Record] = {}
    for record in records:
        shown.setdefault((record.source, record.text, record.component), record)
    return [record.public() for record in islice(shown.values(), _SHOWN)]


def _near_pairs(truth: Truth) -> Iterator[NearPair]:
    rules = truth.outline.definition
    repairs: defaultdict[str, list[Case]] = defaultdict(list)
    for case in truth.cases:
        if case.kind == "unreported_repair":
            repairs[case.train].append(case)
    for case in truth.cases:
        if case.kind == "unconfirmed_report":
            own, report = repairs[case.train], case.records[0]
            at = bisect_left(own, report.day - rules.late_report_days - _MARGIN_DAYS, key=lambda one: one.day)
            for repair in own[at : at + 3]:
                if repair.day <= report.day + rules.pairing_days + _MARGIN_DAYS and repair.fits(report):
                    yield NearPair(
                        report=report.public(),
                        order=repair.records[0].public(),
                        gap_days=repair.day - report.day,
                    )
