"""What a competent engineer would write with pandas and scikit-learn, from the files to daily risks."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier


@dataclass
class Task:
    """Every table has the columns `unit` and `day`."""

    events: pd.DataFrame
    failures: pd.DataFrame
    horizon: int
    long_window: int
    replacements: pd.DataFrame | None = None
    telemetry: pd.DataFrame | None = None
    attributes: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        self.units = sorted(self.events.unit.unique())
        self.days = pd.date_range(self.events.day.min(), self.events.day.max())

    def daily(self, rows: pd.DataFrame, days: pd.DatetimeIndex | None = None) -> pd.DataFrame:
        """Counts, with a row for each day and a column for each unit."""
        counts = rows.groupby(["day", "unit"]).size().unstack(fill_value=0)
        return counts.reindex(
            index=self.days if days is None else days, columns=self.units, fill_value=0
        ).astype("float32")

    def days_since(self, rows: pd.DataFrame) -> pd.DataFrame:
        days = pd.date_range(min(rows.day.min(), self.days[0]), self.days[-1])
        number = np.arange(len(days), dtype="float32")[:, None]
        there = self.daily(rows, days) > 0
        return (number - (there * number).where(there).ffill()).loc[self.days]

    def labels(self) -> pd.DataFrame:
        """NaN where the horizon reaches beyond the data."""
        return self.daily(self.failures).rolling(self.horizon).max().shift(-self.horizon).clip(upper=1)

    def means(self) -> list[pd.DataFrame]:
        if self.telemetry is None:
            return []
        wide = self.telemetry.set_index(["day", "unit"]).unstack()
        return [wide[name].reindex(index=self.days, columns=self.units) for name in wide.columns.levels[0]]


def _read(path: Path, day: str) -> pd.DataFrame:
    table = pd.read_csv(path, dtype={"machineID": str}).rename(
        columns={"machineID": "unit", "errorID": "code", "comp": "code"}
    )
    return table.assign(day=pd.to_datetime(table.pop(day)).dt.normalize())


def azure(folder: Path) -> Task:
    machines = pd.read_csv(folder / "PdM_machines.csv", dtype={"machineID": str}, index_col="machineID")
    return Task(
        events=_read(folder / "PdM_errors.csv", "datetime"),
        failures=_read(folder / "PdM_failures.csv", "datetime"),
        horizon=7,
        long_window=180,
        replacements=_read(folder / "PdM_maint.csv", "datetime"),
        telemetry=_read(folder / "telemetry_daily.csv", "date"),
        attributes=machines.assign(model=machines.model.astype("category").cat.codes),
    )


def toronto(folder: Path) -> Task:
    books = (pd.read_excel(path, sheet_name=None) for path in sorted(folder.glob("*data*.xlsx")))
    rows = pd.concat(sheet for book in books for sheet in book.values())
    rows = rows[rows.Vehicle.between(5000, 6999) & rows.Code.notna()]
    events = pd.DataFrame(
        {"unit": rows.Vehicle.astype(str), "day": pd.to_datetime(rows.Date), "code": rows.Code}
    )
    failures = events[events.code.str.startswith("EU")]
    common = events.code.isin(events.code.value_counts().index[:30])
    return Task(events.assign(code=events.code.where(common, "other")), failures, horizon=14, long_window=365)


def _sums(counts: pd.DataFrame, *windows: int) -> list[pd.DataFrame]:
    return [counts.rolling(days, min_periods=1).sum() for days in windows]


def _risks(task: Task, features: list[pd.DataFrame], learner, until: str) -> pd.DataFrame:
    values = np.stack([feature.to_numpy("float32").ravel() for feature in features], axis=1)
    labels = task.labels().to_numpy().ravel()
    learned = len(task.units) * int(
        (task.days <= pd.Timestamp(until) - pd.Timedelta(days=task.horizon)).sum()
    )
    learner.fit(values[:learned], labels[:learned])
    return pd.DataFrame(
        learner.predict_proba(values)[:, 1].reshape(len(task.days), -1), task.days, task.units
    )


def hand_built(task: Task, until: str) -> pd.DataFrame:
    features = [
        task.days_since(task.events),
        task.days_since(task.failures),
        *_sums(task.daily(task.events), 30),
    ]
    features += _sums(task.daily(task.failures), 30, task.long_window)
    for _, own in task.events.groupby("code"):
        features += [*_sums(task.daily(own), 1, 7, 30, 180), task.days_since(own)]
    if task.replacements is not None:
        features += [task.days_since(own) for _, own in task.replacements.groupby("code")]
    features += [one for mean in task.means() for one in _sums(mean, 1, 3)]
    features += [pd.DataFrame([column[task.units]] * len(task.days)) for _, column in task.attributes.items()]
    boosting = HistGradientBoostingClassifier(
        max_iter=150,
        learning_rate=0.05,
        min_samples_leaf=100,
        l2_regularization=10,
        early_stopping=False,
        random_state=0,
    )
    return _risks(task, features, boosting, until)


def techlok(task: Task, until: str) -> pd.DataFrame:
    daily = [task.daily(own) for _, own in task.events.groupby("code")] + task.means()
    slopes = [sum((2 - back) / 10 * series.shift(back) for back in range(5)).fillna(0) for series in daily]
    return _risks(
        task, slopes, RandomForestClassifier(60, min_samples_leaf=3, n_jobs=-1, random_state=0), until
    )
