"""Train ids that are probably not what they seem."""

import re
from collections import Counter
from collections.abc import Mapping
from statistics import median

from rapidfuzz import process
from rapidfuzz.distance import OSA

from infra.api.fleets import SuspectId
from infra.spelling import squeezed

_PLACEHOLDER = re.compile(r"0+|9{3,}|x+|unknown|unbekannt|none|na|test|dummy|tbd|未知|无|")


def is_placeholder(train: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(squeezed(train)))


def _form(train: str) -> str:
    return re.sub(r"[^\W\d]", "A", re.sub(r"\d", "9", train))


def suspect_ids(records: Mapping[str, int], established: set[str]) -> list[SuspectId]:
    """`established` are the ids that logs, telemetry or the train list vouch for."""
    if not records:
        return []
    total, usual = sum(records.values()), median(records.values())
    forms = Counter(map(_form, records))
    common = sorted(
        (train for train in established if records.get(train, 0) >= usual / 4),
        key=lambda train: -records[train],
    )
    by_letters = {squeezed(train).lstrip("0"): train for train in reversed(common)}
    suspects = []
    for train, count in sorted(records.items(), key=lambda item: (-item[1], item[0])):
        reason = None
        # In a numbered fleet every id is one keystroke from another, so a well-formed one needs more against
        # it.
        malformed = forms[_form(train)] < max(2, len(records) / 20)
        odd = count < usual / (10 if malformed else 100) or train not in established
        if is_placeholder(train) or (count > 30 * usual and count > total / 10):
            reason = f"looks like a placeholder: it has {count / total:.0%} of the records"
        elif (twin := by_letters.get(squeezed(train).lstrip("0"), train)) != train:
            reason = f"looks like another spelling of {twin!r}"
        elif odd and (
            near := process.extractOne(
                train, [one for one in common if one != train], scorer=OSA.distance, score_cutoff=1
            )
        ):
            reason = f"looks like a typo: it has few records, and is one keystroke from {near[0]!r}"
        elif odd and malformed and len(records) > 20:
            reason = "looks like a typo: it has few records, and is not formed like the other ids"
        if reason:
            suspects.append(SuspectId(train=train, records=count, reason=reason))
    return suspects
