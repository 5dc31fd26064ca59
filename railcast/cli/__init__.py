"""The command line.

It exits with 0 if the work was done, 1 if it failed, and 2 if the command was mistyped.
"""

import re
from importlib.metadata import version
from typing import Annotated

import typer
from pydantic import ValidationError

from infra.errors import Problem
from railcast.cli import (
    admin,
    alerts,
    chronicles,
    demo,
    models,
    monitors,
    records,
    running,
    studies,
    text,
    truth,
    webhooks,
)
from railcast.cli.output import fail
from railcast.client import RailcastError

_COMMANDS = {
    r"PUT /v1/fleets/([^/]+)/failure-types/(.+)\.$": r"`railcast failure-types set \1 \2`.",
    r"PUT /v1/fleets/([^/]+)\.$": r"`railcast fleets set \1 --timezone ZONE`.",
    r"POST /v1/text/classifiers/([^/]+)/train.*job": r"`railcast classifiers train \1 FILE`",
    r"GET /v1/fleets/([^/]+)/(\w+) lists": r"`railcast \2 list \1` lists",
    r"GET /v1/(jobs|keys) lists": r"`railcast \1 list` lists",
}
app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for _commands in (
    running,
    demo,
    records,
    truth,
    models,
    studies,
    chronicles,
    monitors,
    alerts,
    webhooks,
    text,
    admin,
):
    app.add_typer(_commands.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"railcast {version('railcast')}")
        raise typer.Exit


@app.callback()
def railcast(
    _version: Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True)] = False,
) -> None:
    """Predictive maintenance for railways.

    Try `railcast demo`; for your own data, start with `railcast up`.
    """


def _in_commands(advice: str) -> str:
    """The server's advice names requests, where a command would serve this user."""
    for request, command in _COMMANDS.items():
        advice = re.sub(request, command, advice)
    return advice


def main() -> None:
    try:
        app(prog_name="railcast")
    except (Problem, RailcastError) as error:
        fail(_in_commands(error.detail))
    except ValidationError as error:
        if error.title != "Settings":
            raise
        fail(
            "; ".join(f"RAILCAST_{str(one['loc'][0]).upper()}: {one['msg']}" for one in error.errors()) + "."
        )
