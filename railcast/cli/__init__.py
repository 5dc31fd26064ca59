"""The command line.

It exits with 0 if the work was done, 1 if it failed, and 2 if the command was mistyped.
"""

import sys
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
from railcast.cli.advice import in_commands
from railcast.cli.output import fail
from railcast.client import RailcastError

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


def main() -> None:
    try:
        app(prog_name="railcast")
    except (Problem, RailcastError) as error:
        fail(error.detail if sys.argv[1:2] == ["api"] else in_commands(error.detail))
    except ValidationError as error:
        if error.title != "Settings":
            raise
        fail(
            "; ".join(f"RAILCAST_{str(one['loc'][0]).upper()}: {one['msg']}" for one in error.errors()) + "."
        )
