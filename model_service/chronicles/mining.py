"""The jobs that make and test chronicles."""

from sqlmodel import Session

from infra.api.chronicles import BacktestPeriod, Chronicle, ChronicleEvaluation, Mined, MiningRequest
from infra.clock import DAY
from infra.database import reading
from infra.errors import Problem, quoted
from infra.fleet_data import snapshot
from infra.jobs.queue import announce
from infra.jobs.run import Run, handles
from infra.messages.jobs import RECOGNISE
from model_service.chronicles import sensors
from model_service.chronicles.discovery import Discovery, Settings, cut_of, discover
from model_service.chronicles.history import History, Pattern
from model_service.chronicles.jobs import BACKTEST, MINE, WRITE, Mining, Testing, Writing
from model_service.chronicles.judging import judge, judge_together
from model_service.chronicles.loading import Records, dated_by_day
from model_service.chronicles.miner import Budget, OverBudget
from model_service.chronicles.tables import ChronicleRow, chronicle_or_raise, chronicles_of, forecasts_row
from model_service.chronicles.wording import described, evaluation_of, items_in, pattern_of
from model_service.truth_types import definition_of
from model_service.upstream import Upstream

END_OF_TIME = 2**53
_LEAST_LIFT, _MOST_CHANCE = 2, 0.01


def _records(run: Run, failure_type: str) -> tuple[Records, bool]:
    truth = Upstream.as_it_is(snapshot(run.fleet), failure_type)
    cases = truth.cases()
    return Records(truth, cases), dated_by_day(cases)


@handles(MINE)
def mine(run: Run, mining: Mining) -> None:
    request, (records, by_day) = mining.request, _records(run, mining.failure_type)
    items = records.codes
    if request.sensors and len(records.failures.train):
        cut = min(cut_of(records.failures, request.test_share), END_OF_TIME)
        items = items + sensors.bins(records.data, records.clock.day(cut))
    run.progress(0.05, "reading events")
    history = records.history(items, request.chatter_minutes)
    discovery = _discover(run, history, request)

    descriptions, test = (
        records.descriptions(),
        (history, records.clock, min(discovery.cut, END_OF_TIME), END_OF_TIME),
    )
    rows = [
        ChronicleRow(
            fleet=run.fleet,
            failure_type=mining.failure_type,
            definition=records.outline.definition.model_dump(mode="json"),
            enabled=found.predictive,
            rank=rank,
            mined_until=discovery.cut,
            described=described(
                found.pattern,
                items,
                found.figures and evaluation_of(found.figures, *test),
                by_day=by_day,
                descriptions=descriptions,
                support=round(found.support, 4),
                predictive=found.predictive,
                origin="mined",
                chatter_minutes=request.chatter_minutes,
            ),
        )
        for rank, found in enumerate(discovery.found)
    ]
    predictive = [found.pattern for found in discovery.found if found.predictive]
    together = (
        evaluation_of(judge_together(predictive, history, begin=discovery.cut, end=END_OF_TIME), *test)
        if predictive
        else None
    )
    result = Mined(
        message=_message(discovery, together, len(records.failures.train)),
        chronicles=len(rows),
        predictive=len(predictive),
        sequences=discovery.sequences,
        test_from=records.clock.time(discovery.cut).date() if discovery.test_failures else None,
        test_failures=discovery.test_failures,
        closed_patterns=discovery.closed,
        min_support=discovery.min_support,
        evaluation=together,
    )
    definition_of(run.fleet, mining.failure_type)
    with run.finish(result) as session:
        if dropped := _replace_mined(session, chronicles_of(session, run.fleet, mining.failure_type), rows):
            result.message += f" Of those mined before, {dropped} did not come out again, and were removed."
        forecasts_row(session, run.fleet, mining.failure_type).message = result.message
        announce(session, RECOGNISE, run.fleet)


def _discover(run: Run, history: History, request: MiningRequest) -> Discovery:
    settings = Settings(
        lookback=round(request.lookback_days * DAY),
        min_support=request.min_support,
        intervals=request.intervals,
        selection=request.selection,
        test_share=request.test_share,
        most_items=request.max_events,
        budget=Budget(request.max_seconds, request.max_memory_mb),
    )
    try:
        return discover(history, settings, lambda share, step: run.progress(0.2 + 0.8 * share, step))
    except OverBudget as over:
        budget = (
            f"max_seconds ({request.max_seconds:g})"
            if over.resource == "time"
            else f"max_memory_mb ({request.max_memory_mb:g})"
        )
        raise Problem(
            f"Mining stopped at its budget of {over.resource}, after {over.found:,} patterns, and nothing "
            f"was changed. Raise min_support, lower lookback_days or max_events, or raise {budget}."
        ) from None


def _message(discovery: Discovery, together: ChronicleEvaluation | None, failures: int) -> str:
    if discovery.too_few:
        return (
            f"Nothing was found: {failures} failures of trains with records are too few to mine and test on."
        )
    if together is None:
        listed = (
            f"{len(discovery.found):,} chronicles are listed, but none"
            if discovery.found
            else "Nothing was found: no pattern"
        )
        tested = (
            f"on the {discovery.test_failures:,} later ones"
            if discovery.test_failures
            else "without a test period"
        )
        return f"{listed} from {discovery.sequences:,} failures proved predictive {tested}."
    count = sum(found.predictive for found in discovery.found)
    return (
        f"{count} chronicle{'s' * (count > 1)} from {discovery.sequences:,} failures proved predictive on "
        f"later data: {together.right:,} of {together.forecasts:,} forecasts were right, and "
        f"{together.caught:,} of {together.failures:,} failures were foreseen."
    )


def _replace_mined(session: Session, stored: list[ChronicleRow], rows: list[ChronicleRow]) -> int:
    """One with the same events keeps its id, and the switch that a person set. Says how many are gone."""
    former = {str(row.described["events"]): row for row in stored if row.mined_until is not None}
    for row in rows:
        if same := former.pop(str(row.described["events"]), None):
            row.id, row.switched = same.id, same.switched
            row.enabled = same.enabled if same.switched else row.enabled
        session.merge(row)
    for row in former.values():
        session.delete(row)
    return len(former)


def _tested(
    pattern: Pattern, history: History, records: Records, period: BacktestPeriod
) -> ChronicleEvaluation:
    begin = records.clock.instant(period.first) if period.first else 0
    end = records.clock.instant(period.last, day_end=True) + 1 if period.last else END_OF_TIME
    return evaluation_of(judge(pattern, history, begin=begin, end=end), history, records.clock, begin, end)


@handles(WRITE)
def write(run: Run, writing: Writing) -> None:
    written, (records, by_day) = writing.chronicle, _records(run, writing.failure_type)
    items, descriptions = items_in([written]), records.descriptions()
    known = {*records.codes, *descriptions}
    if unknown := [
        one
        for one in items
        if records.codes and one not in known and not sensors.known_bin(records.data, one)
    ]:
        if unknown[0].startswith("daily "):
            raise Problem(
                f"{quoted(unknown[0])} names no variable of the fleet, or is not like 'daily bar < 8.5'."
            )
        raise Problem(
            f"No train has logged the code {quoted(unknown[0])}. Check its spelling, or add it to the code "
            "list with a description. A sensor's event is written like 'daily tank_pressure < 8.5'."
        )
    pattern = pattern_of(written, items)
    evaluation = _tested(pattern, records.history(items, written.chatter_minutes), records, BacktestPeriod())
    predictive = (evaluation.lift or 0) >= _LEAST_LIFT and evaluation.p_value <= _MOST_CHANCE
    row = ChronicleRow(
        fleet=run.fleet,
        failure_type=writing.failure_type,
        definition=records.outline.definition.model_dump(mode="json"),
        enabled=written.enabled,
        rank=2**20,
        described=described(
            pattern,
            items,
            evaluation,
            by_day=by_day,
            descriptions=descriptions,
            support=evaluation.recall,
            predictive=predictive,
            origin="written",
            chatter_minutes=written.chatter_minutes,
        ),
    )
    result = Chronicle(id=0, enabled=row.enabled, **row.described)
    with run.finish(result) as session:
        session.add(row)
        forecasts_row(session, run.fleet, writing.failure_type)
        announce(session, RECOGNISE, run.fleet)
        session.flush()
        result.id = row.id


@handles(BACKTEST)
def backtest(run: Run, testing: Testing) -> None:
    with reading() as session:
        chronicle = chronicle_or_raise(session, run.fleet, testing.failure_type, testing.chronicle).public()
    items, (records, _) = items_in([chronicle]), _records(run, testing.failure_type)
    history = records.history(items, chronicle.chatter_minutes)
    with run.finish(_tested(pattern_of(chronicle, items), history, records, testing.period)):
        pass
