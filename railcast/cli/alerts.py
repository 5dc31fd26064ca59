"""Commands for alerts."""

from typing import Annotated

import typer

from infra.api.alerts import Alert, AlertSource
from railcast.cli.output import AsCsv, AsJson, First, Last, Limit, Train, show_list
from railcast.client import Railcast

app = typer.Typer()
alerts = typer.Typer(help="List alerts.", no_args_is_help=True)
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
