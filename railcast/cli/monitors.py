"""Commands for monitors."""

import re
from collections import Counter
from typing import Annotated, Any

import typer

from infra.api.monitors import Gate, Monitor, MonitoredTrain, MonitorMethod, Outlier, Reset, Stretch
from railcast.cli.output import (
    AsCsv,
    AsJson,
    First,
    Last,
    Limit,
    Train,
    Yes,
    given,
    pairs,
    print_json,
    say,
    show_list,
    show_one,
    table,
    typed,
    working,
)
from railcast.client import Railcast

app = typer.Typer()
monitors = typer.Typer(help="Watch sensors for outliers.", no_args_is_help=True)
app.add_typer(monitors, name="monitors")

Span = Annotated[
    str | None, typer.Option(metavar="N|DURATION", help="Readings, or a duration such as PT10M.")
]
Duration = Annotated[str | None, typer.Option(metavar="DURATION")]
_TESTS = {">=": "min", "<=": "max", "=": "equals"}


def _condition(text: str) -> dict[str, Any]:
    if not (parts := re.fullmatch(r"([^<>=!]+)(>=|<=|=)([^=].*)", text)):
        raise typer.BadParameter(f"--when takes NAME>=NUMBER, NAME<=NUMBER or NAME=VALUE, not {text!r}.")
    return {"variable": parts[1], _TESTS[parts[2]]: parts[3].strip()}


def _as_options(gate: Gate) -> str:
    tests = [
        f"--when '{one.variable}{sign}{one.word if name == 'equals' else value}'"
        for one in gate.when
        for sign, name in _TESTS.items()
        if (value := getattr(one, name)) is not None
    ]
    return f"{' '.join(tests)} --settling {gate.model_dump(mode='json')['settling']}"


@monitors.command("set")
def set_monitor(
    fleet: str,
    name: str,
    variables: Annotated[
        list[str], typer.Argument(help="Sensors, log:NAME, or code:CODE for a daily count.")
    ],
    method: MonitorMethod | None = None,
    reference: Annotated[
        str | None, typer.Option(metavar="N|DURATION|DAY/DAY", help="What is taken as healthy.")
    ] = None,
    false_alarm_rate: float | None = None,
    when: Annotated[list[str] | None, typer.Option(help="Count readings only then: 'speed_kmh>=1'.")] = None,
    settling: Duration = None,
    hold: Duration = None,
    quiet: Span = None,
    silent_days: int | None = None,
    window: Span = None,
    slide: Span = None,
    k: int | None = None,
    radius: float | None = None,
    normalize: bool | None = None,
    min_life: float | None = None,
    above: float | None = None,
    close_below: float | None = None,
    below: float | None = None,
    close_above: float | None = None,
    as_json: AsJson = False,
) -> None:
    """Make a monitor or replace it, and run it over the stored data."""
    if settling and not when:
        raise typer.BadParameter("--settling needs --when.")
    first, dated, last = (reference or "").partition("/")
    settings = given(
        method=method,
        reference={"from": first, "to": last} if dated else reference,
        false_alarm_rate=false_alarm_rate,
        gate=when and given(when=list(map(_condition, when)), settling=settling),
        hold=hold,
        quiet=quiet,
        silent_days=silent_days,
        window=window,
        slide=slide,
        k=k,
        radius=radius,
        normalize=normalize,
        min_life=min_life,
        above=above,
        close_below=close_below,
        below=below,
        close_above=close_above,
    )
    with working("Watching") as client:
        monitor = client.fleet(fleet).monitor(name)
        made = monitor.put(variables, **settings)
    if as_json:
        print_json(made)
        return
    trains = monitor.trains()
    statuses = ", ".join(
        f"{count} {status}" for status, count in Counter(one.status for one in trains).items()
    )
    say(
        f"Trains: {statuses or 'none yet'}. {sum(one.outliers for one in trains):,} outliers; "
        f"trains in alert now: {sum(one.alerting for one in trains)}."
    )
    if any(one.notes for one in trains):
        say("Some trains have notes: see `railcast monitors status`.")


@monitors.command("list")
def list_monitors(fleet: str, as_json: AsJson = False) -> None:
    client = Railcast()
    show_list(
        client,
        Monitor,
        client.fleet(fleet).path("monitors"),
        ["name", "method", "variables"],
        as_json=as_json,
    )


@monitors.command()
def show(fleet: str, name: str, as_json: AsJson = False) -> None:
    show_one(Railcast().fleet(fleet).monitor(name).get(), as_json)


@monitors.command()
def delete(fleet: str, name: str, yes: Yes = False) -> None:
    if yes or typer.confirm(f"Delete the monitor {name!r} with its outliers?", abort=True):
        Railcast().fleet(fleet).monitor(name).delete()


@monitors.command()
def status(
    fleet: str,
    name: str,
    train: Train = None,
    limit: Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Whether each train is watched, and what was chosen for it."""
    client = Railcast()
    show_list(
        client,
        MonitoredTrain,
        client.fleet(fleet).path("monitors", name, "trains"),
        ["train", "status", "alerting", "readings", "outliers", "chosen", "notes"],
        as_json=as_json,
        as_csv=as_csv,
        limit=limit,
        train=train,
    )


@monitors.command()
def outliers(
    fleet: str,
    name: str,
    train: Train = None,
    first: First = None,
    last: Last = None,
    limit: Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Each reading that was ever an outlier."""
    client = Railcast()
    path = client.fleet(fleet).path("monitors", name, "outliers")
    show_list(
        client,
        Outlier,
        path,
        as_json=as_json,
        as_csv=as_csv,
        limit=limit,
        first=first,
        last=last,
        train=train,
    )


@monitors.command()
def reset(
    fleet: str, name: str, train: str, time: Annotated[str, typer.Argument(help="A day or a time.")]
) -> None:
    """After maintenance: take the train's reference anew from then on."""
    with working("Watching") as client:
        client.fleet(fleet).monitor(name).reset(train, time)


@monitors.command()
def resets(fleet: str, name: str, as_json: AsJson = False) -> None:
    client = Railcast()
    show_list(client, Reset, client.fleet(fleet).path("monitors", name, "resets"), as_json=as_json)


@monitors.command()
def undo_reset(fleet: str, name: str, train: str) -> None:
    """Take back the train's latest reset."""
    with working("Watching") as client:
        client.fleet(fleet).monitor(name).undo_reset(train)


@monitors.command()
def propose_gate(fleet: str, name: str, as_json: AsJson = False) -> None:
    """Find the operating states in which the variables are calmest."""
    with working("Looking") as client:
        found = client.fleet(fleet).monitor(name).propose_gate()
    if as_json:
        print_json(found)
        return
    if found.proposals:
        table(
            found.proposals,
            {
                "options for `monitors set`": lambda one: _as_options(one.gate),
                "readings kept": lambda one: f"{one.share_kept:.0%}",
                "spread": lambda one: f"{one.spread:.0%}",
            },
        )
    say(found.message)


@monitors.command()
def backtest(
    fleet: str,
    name: str,
    grid: Annotated[list[str] | None, typer.Option("--try", help="A field and its values: k=5,20.")] = None,
    variant: Annotated[list[str] | None, typer.Option(help="Changes as JSON: '{\"gate\": null}'.")] = None,
    failure_type: str | None = None,
    lead_days: int | None = None,
    shift_hours: float | None = None,
    train: list[str] | None = None,
    as_json: AsJson = False,
) -> None:
    """Try other parameters on the stored history."""
    settings = given(
        grid={
            field.replace("-", "_"): list(map(typed, values.split(",")))
            for field, values in pairs("--try", grid)
        },
        variants=list(map(typed, variant or [])),
        failure_type=failure_type,
        lead_days=lead_days,
        shift_hours=shift_hours,
        trains=train,
    )
    with working("Back-testing") as client:
        result = client.fleet(fleet).monitor(name).backtest(**settings)
    if as_json:
        print_json(result)
    else:
        table(result.rows, list(result.rows[0].model_dump(exclude_none=not failure_type)))


@app.command()
def series(
    fleet: str,
    train: str,
    variable: str,
    points: Annotated[int, typer.Option(help="More readings are grouped into so many.")] = 50,
    first: First = None,
    last: Last = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """One train's readings of a variable, with their outliers."""
    client = Railcast()
    query: dict[str, Any] = {
        "train": train,
        "variable": variable,
        "points": points,
        "first": first,
        "last": last,
    }
    show_list(client, Stretch, client.fleet(fleet).path("series"), as_json=as_json, as_csv=as_csv, **query)
