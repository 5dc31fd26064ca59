"""Commands for chronicles and their forecasts."""

import re
from collections.abc import Callable
from typing import Annotated, Literal

import typer

from infra.api.chronicles import Chronicle, Forecast
from railcast.cli.output import (
    AsCsv,
    AsJson,
    First,
    Last,
    Limit,
    Train,
    given,
    print_json,
    say,
    show_list,
    show_one,
    table,
    working,
)
from railcast.client import Railcast

app = typer.Typer()
chronicles = typer.Typer(help="Find the event patterns that precede a failure.", no_args_is_help=True)
app.add_typer(chronicles, name="chronicles")

CHRONICLE_COLUMNS: dict[str, Callable[[Chronicle], object]] = {
    "id": lambda one: one.id,
    "text": lambda one: one.text,
    "support": lambda one: one.support,
    "precision": lambda one: one.precision,
    "lift": lambda one: one.lift,
    "inside the interval": lambda one: one.evaluation and one.evaluation.share_inside,
    "predictive": lambda one: one.predictive,
    "on": lambda one: one.enabled,
}
_HOURS = {"m": 1 / 60, "h": 1, "d": 24}


def _interval(text: str) -> dict[str, float]:
    if not (parts := re.fullmatch(r"(?:(\d+\.?\d*)-)?(\d+\.?\d*)([mhd])", text)):
        raise typer.BadParameter(f"Write an interval like 2-6h, 0-30m or 2-4d, not {text!r}.")
    return {
        "min_hours": float(parts[1] or 0) * _HOURS[parts[3]],
        "max_hours": float(parts[2]) * _HOURS[parts[3]],
    }


@chronicles.command()
def mine(
    fleet: str,
    failure_type: str,
    min_support: Annotated[float | None, typer.Option(help="A share of the failures.")] = None,
    lookback_days: float | None = None,
    intervals: Literal["robust", "min_max"] | None = None,
    selection: Literal["predictive", "all"] | None = None,
    test_share: float | None = None,
    max_events: int | None = None,
    chatter_minutes: float | None = None,
    sensors: bool | None = None,
    max_seconds: float | None = None,
    max_memory_mb: float | None = None,
    as_json: AsJson = False,
) -> None:
    """Mine a failure type's chronicles, and test them on later data."""
    settings = given(
        min_support=min_support,
        lookback_days=lookback_days,
        intervals=intervals,
        selection=selection,
        test_share=test_share,
        max_events=max_events,
        chatter_minutes=chatter_minutes,
        sensors=sensors,
        max_seconds=max_seconds,
        max_memory_mb=max_memory_mb,
    )
    with working("Mining") as client:
        own = client.fleet(fleet).chronicles(failure_type)
        mined = own.mine(**settings)
    if as_json:
        print_json(mined)
        return
    say(mined.message)
    if mined.chronicles:
        table(own.all(limit=min(mined.chronicles, 20)), CHRONICLE_COLUMNS)


@chronicles.command("list")
def list_chronicles(
    fleet: str, failure_type: str, limit: Limit = None, as_json: AsJson = False, as_csv: AsCsv = False
) -> None:
    client = Railcast()
    path = client.fleet(fleet).chronicles(failure_type).path
    show_list(client, Chronicle, path, CHRONICLE_COLUMNS, limit=limit, as_json=as_json, as_csv=as_csv)


@chronicles.command()
def show(fleet: str, failure_type: str, chronicle: int, as_json: AsJson = False) -> None:
    show_one(Railcast().fleet(fleet).chronicles(failure_type).get(chronicle), as_json)


@chronicles.command()
def write(
    fleet: str,
    failure_type: str,
    steps: Annotated[
        list[str],
        typer.Argument(help="Events and intervals in turn, the last until the failure: A 2-6h B+C 2-4d."),
    ],
    chatter_minutes: float | None = None,
    enabled: Annotated[bool, typer.Option("--on/--off")] = True,
    as_json: AsJson = False,
) -> None:
    """Add a chronicle of your own, and back-test it."""
    if len(steps) % 2:
        raise typer.BadParameter("Follow each event with an interval, as in: A 2-6h B 2-4d.")
    *between, until_failure = map(_interval, steps[1::2])
    with working("Back-testing") as client:
        written = (
            client.fleet(fleet)
            .chronicles(failure_type)
            .write(
                [one.split("+") for one in steps[::2]],
                constraints=[{"from": at, "to": at + 1, **one} for at, one in enumerate(between)],
                time_to_failure=until_failure,
                **given(chatter_minutes=chatter_minutes, enabled=enabled),
            )
        )
    show_one(written, as_json)


@chronicles.command()
def backtest(
    fleet: str,
    failure_type: str,
    chronicle: int,
    first: First = None,
    last: Last = None,
    as_json: AsJson = False,
) -> None:
    """Evaluate it on a period, or on all of the history."""
    with working("Back-testing") as client:
        evaluation = client.fleet(fleet).chronicles(failure_type).backtest(chronicle, first=first, last=last)
    show_one(evaluation, as_json)


@chronicles.command()
def switch(fleet: str, failure_type: str, chronicle: int, state: Literal["on", "off"]) -> None:
    """Only those that are on give forecasts and alerts."""
    Railcast().fleet(fleet).chronicles(failure_type).switch(chronicle, enabled=state == "on")


@chronicles.command()
def delete(fleet: str, failure_type: str, chronicle: int) -> None:
    Railcast().fleet(fleet).chronicles(failure_type).delete(chronicle)


@app.command()
def forecasts(
    fleet: str,
    failure_type: str | None = None,
    train: Train = None,
    first: First = None,
    last: Last = None,
    limit: Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """When chronicles expect a failure: now, or with --from or --to in that period."""
    client = Railcast()
    show_list(
        client,
        Forecast,
        client.fleet(fleet).path("forecasts"),
        ["train", "failure_type", "chronicle", "earliest", "latest", "precision", "failed", "text"],
        as_json=as_json,
        as_csv=as_csv,
        limit=limit,
        first=first,
        last=last,
        failure_type=failure_type,
        train=train,
    )
