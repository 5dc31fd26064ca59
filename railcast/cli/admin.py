"""Commands for keys, jobs, the audit log and plain requests."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from infra.api.jobs import Job, JobState
from infra.api.keys import AuditEntry, Key, Role
from railcast.cli.output import (
    AsCsv,
    AsJson,
    First,
    Last,
    Limit,
    fail,
    print_json,
    say,
    show_list,
    show_one,
    typed,
    warn,
    working,
)
from railcast.client import Railcast

app = typer.Typer()
keys = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)
jobs = typer.Typer(help="List, follow and cancel jobs.", no_args_is_help=True)
app.add_typer(keys, name="keys")
app.add_typer(jobs, name="jobs")


@keys.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what uses it.")],
    role: Role = "read",
    fleet: Annotated[list[str] | None, typer.Option(help="Limit it to this fleet.")] = None,
    classifier: Annotated[list[str] | None, typer.Option(help="Limit it to this classifier.")] = None,
    requests_per_minute: int | None = None,
    as_json: AsJson = False,
) -> None:
    """Print a new key. One that names fleets or classifiers reaches only those."""
    made = Railcast().create_key(
        name,
        role,
        fleets=fleet or None,
        classifiers=classifier or None,
        requests_per_minute=requests_per_minute,
    )
    if as_json:
        print_json(made)
    else:
        warn(f"Key {made.id}, with the role {made.role}. It is shown only now:")
        say(made.key)


@keys.command("list")
def list_keys(limit: Limit = None, as_json: AsJson = False) -> None:
    show_list(Railcast(), Key, "/keys", limit=limit, as_json=as_json)


@keys.command()
def me(as_json: AsJson = False) -> None:
    """What the key in use may do."""
    show_one(Railcast().own_key(), as_json)


@keys.command()
def revoke(key: Annotated[int, typer.Argument(help="Its id in the list.")], as_json: AsJson = False) -> None:
    show_one(Railcast().revoke_key(key), as_json)


@jobs.command("list")
def list_jobs(
    fleet: str | None = None, state: JobState | None = None, limit: Limit = None, as_json: AsJson = False
) -> None:
    columns: dict[str, Callable[[Job], object]] = {
        "id": lambda job: job.id,
        "kind": lambda job: job.kind,
        "of": lambda job: job.fleet or job.classifier,
        "state": lambda job: job.state if job.ended else f"{job.state}, {job.progress:.0%}",
        "created": lambda job: f"{job.created.astimezone():%Y-%m-%d %H:%M}",
        "error": lambda job: job.error and job.error.detail,
    }
    show_list(Railcast(), Job, "/jobs", columns, fleet=fleet, state=state, limit=limit, as_json=as_json)


@jobs.command()
def show(job: int, as_json: AsJson = False) -> None:
    show_one(Railcast().job(job), as_json)


@jobs.command()
def wait(job: int, as_json: AsJson = False) -> None:
    """Follow a job to its end, and show its result."""
    with working(f"Job {job}") as client:
        ended = client.wait(client.job(job))
    show_one(ended, as_json)


@jobs.command()
def cancel(job: int, as_json: AsJson = False) -> None:
    show_one(Railcast().cancel(job), as_json)


@app.command()
def audit(
    fleet: str | None = None,
    classifier: str | None = None,
    key: Annotated[int | None, typer.Option(help="Its id.")] = None,
    first: First = None,
    last: Last = None,
    limit: Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Who changed what, the latest first."""
    filters: dict[str, Any] = {
        "fleet": fleet,
        "classifier": classifier,
        "key": key,
        "first": first,
        "last": last,
    }
    columns = ["time", "key_name", "request", "body"]
    show_list(
        Railcast(), AuditEntry, "/audit", columns, limit=limit, as_json=as_json, as_csv=as_csv, **filters
    )


@app.command()
def api(
    method: str,
    path: Annotated[
        str, typer.Argument(help="Under /v1, with its options: /fleets/br185/risks?train=185-001")
    ],
    body: Annotated[str | None, typer.Argument(help="As JSON.")] = None,
) -> None:
    """Send any request of the API, and print the answer."""
    if body is not None and typed(body) == body:
        fail("The body is not JSON.")
    path = "/" + path.lstrip("/").removeprefix("v1/")
    sys.stdout.buffer.write(Railcast().connection.send(method.upper(), path, body and typed(body)) + b"\n")
