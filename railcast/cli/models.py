"""Commands for models and predictions."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

import typer

from infra.api.models import Method, Model, Prediction, Schedule, Task
from railcast.cli.output import (
    AsCsv,
    AsJson,
    First,
    Last,
    Limit,
    Train,
    Yes,
    given,
    print_json,
    say,
    show_list,
    show_one,
    table,
    warn,
    working,
)
from railcast.client import Railcast

app = typer.Typer()
models = typer.Typer(help="List, inspect, activate and delete models.", no_args_is_help=True)
schedules = typer.Typer(help="Retrain regularly.", no_args_is_help=True)
app.add_typer(models, name="models")
app.add_typer(schedules, name="schedules")

Horizon = Annotated[
    int | None,
    typer.Option("--horizon", "--horizon-days", help="The days ahead that a risk covers; 7 unless given."),
]
Budget = Annotated[
    float | None, typer.Option(help="The false alarms per train and year that you accept; 1 unless given.")
]
Consecutive = Annotated[int | None, typer.Option(help="An alert needs this many days in a row.")]


def _remarks(one: Prediction) -> list[str]:
    flags = {
        "ALERT": one.alert,
        "stale": one.stale,
        "in sample": one.in_sample,
        "past rate only": one.verdict != "useful",
    }
    return [one.status] if one.risk is None else [name for name, holds in flags.items() if holds]


PREDICTION_COLUMNS: dict[str, Callable[[Prediction], object]] = {
    "train": lambda one: one.train,
    "day": lambda one: one.day,
    "failure type": lambda one: f"{one.failure_type}, {one.horizon_days} d",
    "risk": lambda one: None if one.risk is None else f"{one.risk:.1%}",
    "note": _remarks,
    "reasons": lambda one: "\n".join(
        [reason.text for reason in one.reasons]
        + [
            f"Chronicle {due.chronicle} expects it from {due.earliest} to {due.latest}"
            for due in one.forecasts
        ]
    ),
}


def show_model(fleet: str, model: Model, as_json: bool) -> None:
    if as_json:
        print_json(model)
        return
    state = (
        "active" if model.active else f"not active: `railcast models activate {fleet} {model.id}` makes it so"
    )
    job = "layover advice" if model.task == "layover" else f"{model.horizon_days} days ahead"
    say(f"Model {model.id} for {model.failure_type}, {job} ({state}).\n{model.message}")
    if model.evaluation.waved_through:
        table(model.evaluation.waved_through, ["threshold", "layovers_avoided", "faults_waved_through"])
    if model.verdict == "useful":
        say("\nWhat it leans on:")
        table(
            model.importance[:8],
            {"subject": lambda one: one.subject, "share": lambda one: f"{one.share:.0%}"},
        )


@app.command()
def train(
    fleet: str,
    failure_type: str,
    horizon: Horizon = None,
    method: Method | None = None,
    task: Annotated[Task | None, typer.Option(help="`layover` learns the advice for a call.")] = None,
    train_until: Annotated[
        str | None, typer.Option(metavar="DAY", help="Use nothing recorded after this day.")
    ] = None,
    features: Literal["all", "paper"] | None = None,
    system: Annotated[list[str] | None, typer.Option(help="Use only this system's codes.")] = None,
    subsystem: list[str] | None = None,
    false_alarms: Budget = None,
    consecutive_days: Consecutive = None,
    activate: Annotated[bool, typer.Option("--activate", help="Replace the active model.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train a model, test it on later days, and score every day."""
    settings: dict[str, Any] = given(
        horizon_days=horizon,
        method=method,
        task=task,
        train_until=train_until,
        features=features,
        systems=system,
        subsystems=subsystem,
    )
    alerting = given(false_alarms_per_train_year=false_alarms, consecutive_days=consecutive_days)
    with working("Training") as client:
        model = client.fleet(fleet).train(failure_type, alerting=alerting, activate=activate, **settings)
    show_model(fleet, model, as_json)


@app.command()
def predictions(
    fleet: str,
    failure_type: str | None = None,
    train: Train = None,
    first: First = None,
    last: Last = None,
    model: Annotated[int | None, typer.Option(help="The active ones unless given.")] = None,
    as_of: Annotated[str | None, typer.Option(metavar="TIME", help="What was shown at that time.")] = None,
    limit: Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """The riskiest trains with their reasons; with --from or --to, every day's risk."""
    client = Railcast()
    if client.jobs(fleet=fleet, state=["queued", "running"], limit=1):
        warn("The fleet has a job under way, so these may be about to change.")
    if top := next(iter(client.fleet(fleet).predictions(limit=1)), None):
        last_day = top.day + timedelta(days=top.data_age_days or 0)
        if (datetime.now(UTC).date() - last_day).days > top.horizon_days:
            warn(f"The fleet's records end on {last_day}, so there is no risk for today.")
    else:
        warn(f"The fleet has no model yet. Make one with `railcast train {fleet} FAILURE_TYPE`.")
    query: dict[str, Any] = {"failure_type": failure_type, "train": train, "model": model, "as_of": as_of}
    path = client.fleet(fleet).path("predictions")
    show_list(
        client,
        Prediction,
        path,
        PREDICTION_COLUMNS,
        first=first,
        last=last,
        limit=limit,
        as_json=as_json,
        as_csv=as_csv,
        **query,
    )


@app.command()
def advice(
    fleet: str,
    failure_type: str,
    train: str,
    time: Annotated[str, typer.Argument(help="Of the driver's call, or its day.")],
    text: Annotated[str | None, typer.Argument()] = None,
    as_json: AsJson = False,
) -> None:
    """How likely the workshop is to find nothing after a driver's call."""
    answer = Railcast().fleet(fleet).layover_advice(failure_type, train, time, text)
    if as_json:
        print_json(answer)
        return
    say(answer.message)
    for reason in answer.reasons:
        say(f"  For {'no' if reason.contribution > 0 else 'a real'} fault: {reason.text}")
    if answer.similar:
        say("\nSimilar cases:")
        table(answer.similar, ["train", "day", "text", "outcome", "finding"])


@models.command("list")
def list_models(fleet: str, limit: Limit = None, as_json: AsJson = False) -> None:
    client, columns = (
        Railcast(),
        ["id", "failure_type", "task", "horizon_days", "method", "active", "verdict", "created"],
    )
    show_list(client, Model, client.fleet(fleet).path("models"), columns, limit=limit, as_json=as_json)


@models.command()
def show(fleet: str, model: int, as_json: AsJson = False) -> None:
    """Its verdict, and what each threshold would have caught."""
    show_model(fleet, found := Railcast().fleet(fleet).model(model), as_json)
    if not as_json and found.verdict == "useful" and found.task == "failure":
        say("")
        table(
            found.evaluation.trade_off[::2],
            ["threshold", "share_caught", "median_warning_days", "false_alarms_per_train_year"],
        )


@models.command()
def activate(fleet: str, model: int, as_json: AsJson = False) -> None:
    """Also the way to roll back."""
    show_model(fleet, Railcast().fleet(fleet).activate(model), as_json)


@models.command()
def health(fleet: str, model: int, as_json: AsJson = False) -> None:
    """Drift in its inputs, and how it has fared since training."""
    show_one(Railcast().fleet(fleet).health(model), as_json)


@models.command()
def alerting(
    fleet: str,
    model: int,
    false_alarms: Budget = None,
    failure_cost: float | None = None,
    false_alarm_cost: float | None = None,
    threshold: float | None = None,
    consecutive_days: Consecutive = None,
) -> None:
    """Change when its risks are alerts."""
    costs = given(failure_cost=failure_cost, false_alarm_cost=false_alarm_cost, threshold=threshold)
    with working("Scoring") as client:
        client.fleet(fleet).set_alerting(
            model,
            **costs,
            **given(false_alarms_per_train_year=false_alarms, consecutive_days=consecutive_days),
        )
    threshold, days = client.fleet(fleet).model(model).threshold, consecutive_days or 1
    lasting = f", on {days} days in a row," if days > 1 else ""
    say(f"A risk of {threshold:.5g} or more{lasting} is now an alert.")


@models.command("delete")
def delete_model(fleet: str, model: int, yes: Yes = False) -> None:
    if yes or typer.confirm(f"Delete model {model} with its predictions for good?", abort=True):
        Railcast().fleet(fleet).delete_model(model)
        say(f"Deleted model {model}.")


@schedules.command("set")
def set_schedule(
    fleet: str,
    name: str,
    failure_type: str,
    every_days: float | None = None,
    horizon: Horizon = None,
    method: Method | None = None,
    task: Task | None = None,
    as_json: AsJson = False,
) -> None:
    """Train now and then regularly. A new model takes over only if it is no worse."""
    show_one(
        Railcast()
        .fleet(fleet)
        .put_schedule(
            name, failure_type, **given(every_days=every_days, horizon_days=horizon, method=method, task=task)
        ),
        as_json,
    )


@schedules.command("list")
def list_schedules(fleet: str, as_json: AsJson = False) -> None:
    client = Railcast()
    show_list(client, Schedule, client.fleet(fleet).path("schedules"), as_json=as_json)


@schedules.command("delete")
def delete_schedule(fleet: str, name: str) -> None:
    Railcast().fleet(fleet).delete_schedule(name)
    say(f"Deleted the schedule {name}.")
