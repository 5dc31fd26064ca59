"""From a model's daily alert flags to episodes: a risk that stays high is one."""

from collections.abc import Collection, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.clock import SECOND, Zone
from model_service.alerts.episodes import Episode, Wording
from model_service.predictions.answers import Source, answers

CALM_DAYS = 3
"""Days with a risk below the threshold that end an episode. Days without a risk say nothing."""


def episodes_in(
    sheet: pa.Table, trains: Collection[str], source: Source, clock: Zone
) -> Iterator[tuple[str, Episode]]:
    # A model can only seem to foresee the days that it learned from.
    scored = pc.and_not(sheet["risk"].is_valid(), sheet["in_sample"])
    rows = sheet.filter(
        pc.and_(scored, pc.is_in(sheet["train"], pa.array(list(trains), pa.string())))
    ).combine_chunks()
    alerted = np.flatnonzero(rows["alert"].to_numpy())
    if not len(alerted):
        return
    train = rows["train"].chunk(0).dictionary_encode().indices.to_numpy()
    day_end = clock.midnights(rows["day"].to_numpy().astype(np.int64) + 1) - SECOND
    said = answers(source, rows.take(alerted))
    breaks = np.flatnonzero((np.diff(alerted) > CALM_DAYS) | (np.diff(train[alerted]) != 0)) + 1
    for first, run in zip([0, *breaks], np.split(alerted, breaks), strict=True):
        calm, signs = run[-1] + CALM_DAYS, day_end[run]
        yield (
            said["train"][first].as_py(),
            Episode(
                start=signs[0],
                opened=signs[0],
                end=signs[-1],
                over=day_end[calm] if calm < len(train) and train[calm] == train[run[0]] else None,
                signs=signs,
                describe=partial(_by_latest_day, said, range(first, first + len(run))),
            ),
        )


def _by_latest_day(said: pa.Table, days: range, own: slice) -> Wording:
    [day] = said.slice(days[own][-1], 1).to_pylist()
    risk = f"{day['risk']:.0%} risk of {day['failure_type']} within {day['horizon_days']} days"
    return Wording(
        ". ".join([risk, *(reason["text"] for reason in day["reasons"])]),
        [reason["subject"] for reason in day["reasons"]],
    )
