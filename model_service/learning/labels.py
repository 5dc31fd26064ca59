"""Which days precede a failure, and which of all days may be judged or learned from (Techlok, section 6)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from infra.api.models import LabelCounts, Recipe
from model_service.features.panel import STATUSES, Flags, Panel, Rows


@dataclass(frozen=True)
class Cases:
    """The ground truth's cases of the panel's trains."""

    train: Rows
    day: Rows
    last_day: Rows
    kind: NDArray[np.str_]
    pending: Flags
    repaired: Flags
    repeated: Flags


@dataclass(frozen=True)
class Labels:
    warning: Flags
    """A failure follows within the horizon."""
    repair_ahead: Flags
    """A repair follows within about the horizon, and no failure before it."""
    evaluable: Flags
    learnable: Flags
    failure_rows: NDArray[np.int64]
    """Ascending by train and day. Beyond a train's last row, its rows are counted on."""
    failure_trains: Rows
    counts: LabelCounts


def _spans(panel: Panel, trains: Rows, first: Rows, last: Rows) -> Flags:
    """The rows of these trains from `first` to `last`."""
    low, high = panel.starts[trains], panel.starts[trains + 1]
    begin, end = (
        np.clip(panel.rows_of(trains, first), low, high),
        np.clip(panel.rows_of(trains, last) + 1, low, high),
    )
    some, size = begin < end, len(panel.day) + 1
    return (
        np.cumsum(np.bincount(begin[some], minlength=size) - np.bincount(end[some], minlength=size))[:-1] > 0
    )


def _ahead(panel: Panel, rows: Flags, horizon: int) -> NDArray[np.int64]:
    """How many of these rows lie in each row's horizon."""
    total, index = np.concatenate([[0], np.cumsum(rows)]), np.arange(len(rows))
    return np.asarray(
        total[np.minimum(index + 1 + horizon, panel.starts[panel.train + 1])] - total[index + 1]
    )


def label(
    panel: Panel,
    cases: Cases,
    recipe: Recipe,
    *,
    covered: tuple[int, int] | None,
    needs_own_logs: bool,
    until: int,
) -> Labels:
    """`until` is the last day with a record that may have a part."""
    horizon = recipe.horizon_days

    def around(some: Flags, first: Rows, last: Rows) -> Flags:
        return _spans(panel, cases.train[some], first[some], last[some])

    def before(some: Flags) -> Flags:
        return around(some, cases.day - horizon, cases.day - 1)

    failed = cases.kind == "failure"
    warning = before(failed)
    first, last = covered or (0, -1)
    uncovered = (panel.day + 1 < first) | (panel.day + horizon > last)
    uncovered |= _ahead(panel, panel.status == STATUSES.index("not_in_service"), horizon) > 0
    if needs_own_logs:
        there = (panel.status != STATUSES.index("no_data")) & (panel.day <= until)
        uncovered |= (2 * _ahead(panel, there, horizon) < horizon) | (
            _ahead(panel, there, 2**30) == _ahead(panel, there, horizon - 1)
        )
    layover, unclear = (
        cases.kind == "unnecessary_layover",
        cases.kind == "unconfirmed_report",
    )

    left, counts = panel.day <= until, {}

    def remove(step: str, rows: Flags) -> None:
        counts[step] = int((left & rows).sum())
        left[rows] = False

    days = int(left.sum())
    remove("without_risk", ~panel.ok)
    remove("horizon_not_covered", uncovered)
    remove("horizon_pending", before(cases.pending))
    mended = cases.kind == "unreported_repair"
    remove("repair_ahead", before(mended) & ~warning)
    evaluable = left.copy()
    remove("too_little_distance", ~panel.valid)
    remove("between_repairs", around(cases.repeated, cases.day, cases.last_day))
    remove("quarantine", around(cases.repaired, cases.last_day + 1, cases.last_day + recipe.quarantine_days))
    remove(
        "layover_buffer",
        around(
            layover & (recipe.buffer_days > 0),
            cases.day - recipe.buffer_days,
            cases.last_day + recipe.buffer_days,
        ),
    )
    remove("unclear_case_ahead", before(unclear) & ~warning)
    totals = LabelCounts(
        days=days,
        evaluable=int(evaluable.sum()),
        learned=int(left.sum()),
        learned_warnings=int((left & warning).sum()),
        **counts,
    )
    return Labels(
        warning,
        # Three days more, so that an alert which runs into the days left out is known by its last.
        around(mended, cases.day - horizon - 3, cases.day - 1),
        evaluable,
        left,
        panel.rows_of(cases.train[failed], cases.day[failed]),
        cases.train[failed],
        totals,
    )


def warning_windows(
    panel: Panel, labels: Labels, rows: Rows, horizon: int
) -> tuple[Rows, Rows, NDArray[np.int64]]:
    """For each failure that some of `rows` precede within the horizon: their range, and the failure's row."""
    low, high = panel.starts[labels.failure_trains], panel.starts[labels.failure_trains + 1]
    begin = np.searchsorted(rows, np.clip(labels.failure_rows - horizon, low, high))
    end = np.searchsorted(rows, np.clip(labels.failure_rows, low, high))
    some = begin < end
    return begin[some].astype(np.int32), end[some].astype(np.int32), labels.failure_rows[some]
