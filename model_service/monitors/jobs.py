"""The monitors' jobs, apart from their handlers so that the web process loads no kernel."""

from typing import Any

from pydantic import BaseModel

from infra.api.monitors import BacktestRequest, MonitorDefinition
from infra.jobs.queue import JobKind
from infra.messages.jobs import INGEST_LINE


class OfMonitor(BaseModel):
    definition: MonitorDefinition
    resets: dict[str, list[int]]


class Backtesting(OfMonitor):
    request: BacktestRequest
    cells: list[dict[str, Any]]


BACKTEST = JobKind("model.backtest_monitor", Backtesting, lane="long", behind=INGEST_LINE)
PROPOSE_GATE = JobKind("model.propose_gate", OfMonitor, lane="long", behind=INGEST_LINE)
