"""The chronicles' jobs, apart from their handlers so that the web process loads no kernel."""

from infra.api.chronicles import BacktestPeriod, MiningRequest, WrittenChronicle
from infra.jobs.queue import JobKind
from infra.messages.jobs import INGEST_LINE, OfFailureType


class Mining(OfFailureType):
    request: MiningRequest


class Writing(OfFailureType):
    chronicle: WrittenChronicle


class Testing(OfFailureType):
    chronicle: int
    period: BacktestPeriod


MINE = JobKind("model.mine_chronicles", Mining, lane="long", line="mining", behind=INGEST_LINE)
WRITE = JobKind("model.write_chronicle", Writing, lane="long", behind=INGEST_LINE)
BACKTEST = JobKind("model.backtest_chronicle", Testing, lane="long", behind=INGEST_LINE)
