"""Commands for alerts."""

from typing import Annotated

import typer

from infra.api.alerts import Alert, AlertSource, Outcome, Outcomes
from railcast.cli.output import AsCsv, AsJson, First, Last, Limit, Train, show_list, show_one
from railcast.client import Railcast

app = typer.Typer()
alerts = typer.Typer(help="List, acknowledge and close alerts.", no_args_is_help=True)
app.add_typer(alerts, name="alerts")


@alerts.command("list")
def list_alerts(
    fleet: str,
    state: Annotated[list[str] | None, typer.Option(help="open, acknowledged or closed.")] = None,
    train: Train = None,
    source: AlertSource | None = None,
    rule: Annotated[str | None, typer.Option(help="Such as a monitor's name.")] = None,
    first: First = None,
    last: Last = None,
    limit: Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """The latest first."""
    client = Railcast()
    show_list(
        client,
        Alert,
        client.fleet(fleet).path("alerts"),
        ["id", "train", "source", "rule", "state", "opened", "closed", "summary"],
        as_json=as_json,
        as_csv=as_csv,
        limit=limit,
        first=first,
        last=last,
        state=state,
        train=train,
        source=source,
        rule=rule,
    )


@alerts.command()
def show(fleet: str, alert: int, as_json: AsJson = False) -> None:
    show_one(Railcast().fleet(fleet).alert(alert), as_json)


@alerts.command()
def acknowledge(fleet: str, alert: int, note: str | None = None, as_json: AsJson = False) -> None:
    """Say that someone is seeing to it."""
    show_one(Railcast().fleet(fleet).acknowledge(alert, note), as_json)


@alerts.command()
def close(fleet: str, alert: int, outcome: Outcome, note: str | None = None, as_json: AsJson = False) -> None:
    """Close it, or record the outcome of a closed one."""
    show_one(Railcast().fleet(fleet).close_alert(alert, outcome, note), as_json)


@alerts.command()
def outcomes(
    fleet: str,
    live: Annotated[bool, typer.Option("--live", help="Leave out those found in the history.")] = False,
    as_json: AsJson = False,
) -> None:
    """What came of each source's alerts."""
    client = Railcast()
    show_list(client, Outcomes, client.fleet(fleet).path("alerts", "outcomes"), live=live, as_json=as_json)
