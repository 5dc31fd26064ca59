"""Commands for webhooks."""

from typing import Annotated

import typer

from infra.api.alerts import Delivery, Webhook
from railcast.cli.output import AsJson, Limit, given, show_list, show_one
from railcast.client import Railcast

app = typer.Typer()
webhooks = typer.Typer(help="Send alerts to another system.", no_args_is_help=True)
app.add_typer(webhooks, name="webhooks")


@webhooks.command("set")
def set_webhook(
    fleet: str,
    name: str,
    url: str,
    source: Annotated[
        list[str] | None, typer.Option(help="model, chronicle or monitor; all unless given.")
    ] = None,
    max_age_days: int | None = None,
    new_secret: Annotated[bool, typer.Option("--new-secret")] = False,
    as_json: AsJson = False,
) -> None:
    """Make or change one. Its secret is shown only when it is made."""
    settings = given(sources=source, max_age_days=max_age_days, new_secret=new_secret)
    show_one(Railcast().fleet(fleet).put_webhook(name, url, **settings), as_json)


@webhooks.command("list")
def list_webhooks(fleet: str, as_json: AsJson = False) -> None:
    client = Railcast()
    show_list(
        client,
        Webhook,
        client.fleet(fleet).path("webhooks"),
        ["name", "url", "sources", "pending"],
        as_json=as_json,
    )


@webhooks.command()
def delete(fleet: str, name: str) -> None:
    Railcast().fleet(fleet).delete_webhook(name)


@webhooks.command()
def ping(fleet: str, name: str, as_json: AsJson = False) -> None:
    """Send a test message."""
    show_one(Railcast().fleet(fleet).ping_webhook(name), as_json)


@webhooks.command()
def deliveries(
    fleet: str, name: str, state: str | None = None, limit: Limit = None, as_json: AsJson = False
) -> None:
    client = Railcast()
    show_list(
        client,
        Delivery,
        client.fleet(fleet).path("webhooks", name, "deliveries"),
        {
            "id": lambda one: one.id,
            "type": lambda one: one.type,
            "alert": lambda one: one.alert,
            "state": lambda one: one.state,
            "last attempt": lambda one: one.attempts[-1:],
        },
        state=state,
        limit=limit,
        as_json=as_json,
    )


@webhooks.command()
def redeliver(fleet: str, name: str, delivery: int) -> None:
    Railcast().fleet(fleet).redeliver(name, delivery)
