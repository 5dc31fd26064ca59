"""The array arithmetic of dates and zones, against the standard library's."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from infra.clock import zone
from infra.tables.date_shapes import DateFormat
from infra.tables.dates import OrderEvidence, read_moments

EPOCH = datetime.fromisoformat("1970-01-01")
MOMENTS = st.datetimes(datetime.fromisoformat("1981-01-01"), datetime.fromisoformat("2040-01-01"))
SPELLINGS = [
    "%Y-%m-%d %H:%M:%S.%f",
    "%Y%m%dT%H%M%S",
    "%d.%m.%Y, %H:%M Uhr",
    "%d/%m/%y %I:%M:%S %p",
    "%Y年%m月%d日 %H时%M分%S秒",
    "%a, %d %b %Y %H:%M:%S",
    "%B %d, %Y",
    "%d-%b-%y",
]


def micros(moment):
    return (moment.replace(tzinfo=None) - EPOCH) // timedelta(microseconds=1)


@given(st.lists(st.tuples(MOMENTS, st.sampled_from(SPELLINGS)), min_size=1))
def test_a_column_of_mixed_spellings_reads_as_strptime_does(written):
    texts = [moment.strftime(spelling) for moment, spelling in written]
    read = read_moments(pa.array(texts), DateFormat("dmy"), OrderEvidence())
    expected = [datetime.strptime(text, spelling) for text, (_, spelling) in zip(texts, written, strict=True)]  # noqa: DTZ007
    assert read.readable.all()
    assert read.values.tolist() == list(map(micros, expected))


@given(st.lists(st.text("0123456789-/.:T Z+年janp", max_size=25)))
def test_no_text_breaks_the_reading_of_dates(texts):
    read = read_moments(pa.array(texts, pa.string()), None, OrderEvidence())
    assert not (read.readable & read.blank).any()


@given(
    st.sampled_from(["Europe/Berlin", "America/Toronto", "Asia/Shanghai", "Australia/Lord_Howe"]),
    st.integers(1985, 2035),
)
def test_wall_times_and_days_agree_with_zoneinfo_through_a_years_clock_changes(name, year):
    start = EPOCH.replace(year=year)
    walls = [
        start + timedelta(days=day, minutes=minute)
        for day in range(60, 320)
        if (start + timedelta(days=day)).weekday() == 6
        for minute in range(0, 240, 30)
    ]
    local = [wall.replace(tzinfo=ZoneInfo(name)) for wall in walls]
    instants = zone(name).instants(np.array(list(map(micros, walls))))
    assert instants.tolist() == [micros(moment.astimezone(UTC)) for moment in local]
    assert zone(name).days(instants).tolist() == [(wall - EPOCH).days for wall in walls]
    later = zone(name).instants(np.array(list(map(micros, walls))), second_pass=True)
    assert later.tolist() == [
        max(micros(moment.replace(fold=fold).astimezone(UTC)) for fold in (0, 1)) for moment in local
    ]
