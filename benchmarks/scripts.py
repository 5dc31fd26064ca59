"""Each feature as an engineer would script it in DuckDB, pandas or scikit-learn: no checks, no server."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from benchmarks import baselines
from railcast.simulation import SimulatedFleet


@dataclass
class Scripts:
    """In the order in which they are written: a later one uses what an earlier one left."""

    files: SimulatedFleet
    texts: Path
    folder: Path

    @property
    def downloads(self) -> Path:
        """A zip of the same fleet's logs, with a file for each download. They overlap."""
        return self.folder / "downloads.zip"

    def _sql(self, *statements: str) -> None:
        with duckdb.connect() as database:
            database.execute(f"SET enable_progress_bar = false; SET file_search_path = '{self.folder}'")
            for statement in statements:
                database.execute(statement)

    def upload_logs(self) -> None:
        self._sql(
            f"""COPY (FROM read_csv('{self.files.logs[0]}', types = {{'status_word': 'VARCHAR'}}))
                TO '{self.folder}/events.parquet'""",
            f"""COPY (SELECT BAUNR, "FROM"::DATE AS day, CODE, count(*), sum(epoch("TO" - "FROM"))
                FROM 'events.parquet' GROUP BY ALL) TO '{self.folder}/daily.parquet'""",
        )

    def upload_again(self) -> None:
        self._sql(
            f"""COPY (FROM 'events.parquet'
                UNION FROM read_csv('{self.files.logs[0]}', types = {{'status_word': 'VARCHAR'}}))
                TO '{self.folder}/merged.parquet'"""
        )

    def upload_downloads(self) -> None:
        shutil.unpack_archive(self.downloads, self.folder / "unpacked")
        self._sql(
            f"""COPY (SELECT DISTINCT * FROM read_csv('unpacked/*.csv', types = {{'status_word': 'VARCHAR'}}))
                TO '{self.folder}/merged.parquet'"""
        )

    def export_logs(self) -> None:
        self._sql(f"""COPY (FROM 'events.parquet' ORDER BY BAUNR, "FROM") TO '{self.folder}/events.csv'""")

    def one_trains_logs(self) -> None:
        events = pd.read_parquet(self.folder / "events.parquet", filters=[("BAUNR", "==", "185-001")])
        events.sort_values("FROM").head(10_000).to_json(orient="records", date_format="iso")

    def quality(self) -> None:
        self._sql(
            "SELECT BAUNR, min(day), max(day), count(DISTINCT day) FROM 'daily.parquet' GROUP BY ALL",
            "SELECT CODE, min(day) FROM 'daily.parquet' GROUP BY ALL",
        )

    def ground_truth(self) -> None:
        words = "|".join(json.loads(self.files.failure_types.read_text())["air-compressor"]["keywords"])
        reports, orders = pd.read_csv(self.files.reports, sep=";"), pd.read_csv(self.files.workshop_orders)
        reports = reports[reports.TEXT.str.contains(words, case=False)]
        reports = reports.assign(unit=reports.BAUNR, day=pd.to_datetime(reports.DATE, dayfirst=True))
        orders = orders[(orders.component == "HLP") & (orders.type == "corrective")]
        orders = orders.assign(unit=orders.train, day=pd.to_datetime(orders.start))
        within = {"by": "unit", "direction": "forward", "tolerance": pd.Timedelta(days=21)}
        cases = pd.merge_asof(reports.sort_values("day"), orders.sort_values("day"), on="day", **within)
        self._failures = cases.dropna(subset="component")
        self._failures.to_json(orient="records", date_format="iso")

    def train(self) -> None:
        events = pd.read_parquet(self.folder / "events.parquet", columns=["BAUNR", "FROM", "CODE"])
        common = events.CODE.isin(events.CODE.value_counts().index[:30])
        events = pd.DataFrame(
            {"unit": events.BAUNR, "day": events.FROM.dt.normalize(), "code": events.CODE.where(common, 0)}
        )
        risks = baselines.hand_built(baselines.Task(events, self._failures, 7, 180), str(events.day.max()))
        risks.rename_axis(index="day", columns="train").stack().rename("risk").reset_index().to_parquet(
            self.folder / "risks.parquet"
        )

    def latest_risks(self) -> None:
        risks = pd.read_parquet(self.folder / "risks.parquet")
        risks[risks.day == risks.day.max()].sort_values("risk").to_json(orient="records", date_format="iso")

    def all_risks(self) -> None:
        pd.read_parquet(self.folder / "risks.parquet").to_csv(self.folder / "risks.csv")

    def upload_readings(self) -> None:
        self._sql(
            f"COPY (FROM '{self.files.telemetry}') TO '{self.folder}/readings.parquet'",
            "SELECT train, time::DATE, avg(COLUMNS('tank|compressor_t|speed')) FROM "
            "'readings.parquet' GROUP BY ALL",
        )

    def monitor(self) -> None:
        readings = pd.read_parquet(self.folder / "readings.parquet").sort_values(["train", "time"])
        pressure = readings.groupby("train").tank_pressure
        centre, scale = (
            pressure.transform(lambda own, how=how: own[:400].agg(how)) for how in ("mean", "std")
        )
        smooth = pressure.transform(lambda own: own.rolling(8).mean())
        readings[abs(smooth - centre) > 3 * scale].to_parquet(self.folder / "outliers.parquet")

    def outliers(self) -> None:
        pd.read_parquet(self.folder / "outliers.parquet").head(1000).to_json(
            orient="records", date_format="iso"
        )

    def train_text(self) -> None:
        table = pd.read_csv(self.texts)
        features = make_union(TfidfVectorizer(), TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)))
        self._classifier = make_pipeline(features, LinearSVC(class_weight="balanced")).fit(
            table.text, table.label
        )

    def classify(self) -> None:
        self._classifier.predict(pd.read_csv(self.texts, nrows=1000).text)

    def label_file(self) -> None:
        table = pd.read_csv(self.texts)
        table.assign(predicted=self._classifier.predict(table.text)).to_csv(self.folder / "labelled.csv")
