"""Walks along a series that give one number for each wanted row.

Each looks only at entries of the row's own train, up to that row. A row's result is the same to the last
bit whichever other rows are wanted, so training and scoring see the same features.
"""

import numpy as np
from numba import njit

from model_service.features.panel import NO_MARK, Floats, Rows

compiled = njit(cache=True, nogil=True)


@compiled
def reach(rows: Rows, wanted: Rows, first: Rows) -> tuple[Rows, Rows]:
    """For each wanted row, the range of its train's entries that are known by then."""
    begin, end = np.empty(len(wanted), np.int32), np.empty(len(wanted), np.int32)
    low = high = 0
    for at in range(len(wanted)):
        if at == 0 or first[at] != first[at - 1]:
            low = high = int(np.searchsorted(rows, first[at]))
        while high < len(rows) and rows[high] <= wanted[at]:
            high += 1
        begin[at], end[at] = low, high
    return begin, end


@compiled
def decayed(
    rows: Rows, values: Floats, happened: Rows, wanted: Rows, begin: Rows, end: Rows, fade: Floats
) -> Floats:
    """The sum of the entries, each weighed by `fade` at its age in days."""
    result, oldest = np.zeros(len(wanted), np.float32), len(fade) - 1
    train, done, total = -1, 0, 0.0
    for at in range(len(wanted)):
        if end[at] == begin[at]:
            continue
        if begin[at] != train:
            train, done, total = begin[at], begin[at], 0.0
        while done < end[at]:
            if done > train:
                total *= fade[min(rows[done] - rows[done - 1], oldest)]
            total += values[done] * fade[min(rows[done] - happened[done], oldest)]
            done += 1
        result[at] = total * fade[min(wanted[at] - rows[done - 1], oldest)]
    return result


@compiled
def recent(
    values: Floats, rows: Rows, happened: Rows, wanted: Rows, begin: Rows, end: Rows, days: int
) -> Floats:
    """Over the last days: the entries' number, and the sums of value, age, age squared, and value by age."""
    result = np.zeros((5, len(wanted)), np.float32)
    for at in range(len(wanted)):
        entry = end[at] - 1
        count = total = ages = squares = products = 0.0
        while entry >= begin[at] and wanted[at] - rows[entry] < days:
            age = wanted[at] - happened[entry]
            if age < days:
                count += 1
                total += values[entry]
                ages += age
                squares += age * age
                products += values[entry] * age
            entry -= 1
        result[0, at], result[1, at], result[2, at], result[3, at], result[4, at] = (
            count,
            total,
            ages,
            squares,
            products,
        )
    return result


@compiled
def latest_row(latest: Rows, begin: Rows, end: Rows) -> Rows:
    result = np.full(len(end), NO_MARK, np.int32)
    for at in range(len(end)):
        if end[at] > begin[at]:
            result[at] = latest[end[at] - 1]
    return result
