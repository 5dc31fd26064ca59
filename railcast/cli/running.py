"""Commands that run Railcast itself."""

import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from railcast import nearby
from railcast.cli.output import fail, say, warn

app = typer.Typer()
Host = Annotated[str | None, typer.Option(help="Loopback unless given.")]
Port = Annotated[int | None, typer.Option(min=0, max=65535, help="8740 unless given; 0 takes a free one.")]
Data = Annotated[Path | None, typer.Option(help="The data folder; ~/.railcast unless given.")]
Supervised = Annotated[bool, typer.Option("--supervised", hidden=True)]


def stop_on_signals() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _interrupt)


def _interrupt(*_: object) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt


@app.command()
def up(
    data: Data = None,
    host: Host = None,
    port: Port = None,
) -> None:
    """Start everything on this machine, until Ctrl-C."""
    from infra.settings import settings
    from railcast.launcher.installation import Installation

    stop_on_signals()
    chosen = settings()
    installation = Installation(
        data or chosen.data, host or chosen.host, chosen.port if port is None else port, os.environ
    )
    with suppress(KeyboardInterrupt), installation:
        installation.start()
        installation.callback(nearby.announce(installation.url, installation.data).unlink, missing_ok=True)
        if installation.key_is_new:
            say(f"Your admin key, kept in {installation.data / nearby.KEY_FILE}: {installation.key}")
        say(
            f"Railcast is ready at {installation.url}, with its data in {installation.data}. Ctrl-C stops it."
        )
        installation.supervise(warn)


@app.command()
def serve(
    name: Literal["gateway", "ingest", "gt", "model", "text"],
    host: Host = None,
    port: Port = None,
    fd: Annotated[int | None, typer.Option(hidden=True)] = None,
    supervised: Supervised = False,
) -> None:
    """Run one service, for a cluster."""
    from infra.settings import settings
    from railcast.launcher import processes
    from railcast.launcher.installation import listen

    listener = (
        socket.socket(fileno=fd)
        if fd
        else listen(host or settings().host, settings().port if port is None else port)
    )
    processes.serve(name, listener, supervised=supervised)


@app.command()
def worker(
    lane: Annotated[
        Literal["short", "long", "both"],
        typer.Option(help="Uploads and scoring are short; training is long."),
    ] = "both",
    threads: Annotated[int, typer.Option(min=1, help="How many jobs of each lane at once.")] = 4,
    supervised: Supervised = False,
) -> None:
    """Run one worker, for a cluster."""
    from railcast.launcher import processes

    processes.work(["short", "long"] if lane == "both" else [lane], threads, supervised=supervised)


@app.command()
def backup(folder: Annotated[Path, typer.Argument(help="New or empty.")], data: Data = None) -> None:
    """Copy the whole installation into a folder, while it runs."""
    if data is None and not {"RAILCAST_DATA", "RAILCAST_DATABASE_URL"} & os.environ.keys():
        if len(here := nearby.running()) > 1:
            fail("Several installations run here. Choose one with --data.")
        data = here[0].data if here else None
    with _copying(data) as installation:
        from infra.upkeep.backup import back_up

        copied = back_up(folder)
    say(f"Backed up {copied.rows:,} rows and {copied.files:,} files of {installation} to {folder}.")


@app.command()
def restore(
    folder: Annotated[Path, typer.Argument(help="A backup, or the data folder of a stopped installation.")],
    data: Data = None,
) -> None:
    """Fill a new installation, on one machine or a cluster, before its first start."""
    with _copying(data) as installation:
        from infra.upkeep import backup

        copied = backup.restore(folder)
    say(f"Restored {copied.rows:,} rows and {copied.files:,} files to {installation}.")


@contextmanager
def _copying(data: Path | None) -> Iterator[str]:
    """Gives the name of the installation that is meant."""
    from infra.settings import settings

    if data:
        os.environ["RAILCAST_DATA"] = str(data.expanduser())
    if data and settings().database_url:
        fail("--data names one machine's folder, but RAILCAST_DATABASE_URL a cluster. Leave one of them out.")
    try:
        yield f"the cluster at {settings().store_url}" if settings().database_url else str(settings().data)
    except OSError as error:
        fail(f"Nothing was kept. {error.strerror}: {error.filename or 'the folder'}.")


@app.command(hidden=True)
def migrate(supervised: Supervised = False) -> None:
    from railcast.launcher import processes

    processes.prepare_data(alone=supervised)
