"""Fault records for ten classes of signalling equipment, in Chinese, German and English.

The records are simulated and model-labelled, and a classifier made from them is not validated.
Their causes and remedies are illustrations, not maintenance instructions.
"""

import csv
from importlib.resources import files


def starter_records() -> list[dict[str, str]]:
    """Each record's `text`, `label`, `cause` and `remedy`, always in the same order."""
    with files("railcast.starter").joinpath("records.tsv").open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
