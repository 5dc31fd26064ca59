"""What the commands print: tables for people and JSON for programs, with progress apart on standard error."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, NoReturn, TypeVar

import typer
from pydantic import BaseModel
from pydantic_core import from_json, to_json

from railcast.client import Railcast

T = TypeVar("T")
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print the whole list as CSV.")]
Limit = Annotated[int | None, typer.Option(min=1, help="The most items; a table shows 50 unless told.")]
Train = Annotated[str | None, typer.Option(help="Only this train.")]
First = Annotated[str | None, typer.Option("--from", metavar="DAY", help="The first day, as YYYY-MM-DD.")]
Last = Annotated[str | None, typer.Option("--to", metavar="DAY", help="The last day.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]
_TABLE_ROWS = 50
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def plain(value: object) -> str:
    """A value as text that cannot steer the terminal."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, BaseModel):
        return plain(value.model_dump())
    if isinstance(value, Mapping):
        return ", ".join(
            f"{plain(name)}: {plain(one)}" for name, one in value.items() if one not in (None, [], {})
        )
    if isinstance(value, list | tuple):
        return ", ".join(map(plain, value))
    return "" if value is None else _CONTROL.sub(" ", str(value))


def say(text: str) -> None:
    print(plain(text), flush=True)


def warn(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def fail(text: str) -> NoReturn:
    warn(f"Error: {text}")
    sys.exit(1)


def print_json(value: Any) -> None:
    sys.stdout.buffer.write(to_json(value, indent=2) + b"\n")


def table(items: Sequence[T], columns: Mapping[str, Callable[[T], object]] | Sequence[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = columns if isinstance(columns, Mapping) else {name: _field(name) for name in columns}
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in cells:
        shown.add_column(name.replace("_", " "), overflow="fold")
    for item in items:
        shown.add_row(*(Text(plain(cell(item))) for cell in cells.values()))
    Console(width=None if sys.stdout.isatty() else 200).print(shown if items else "Nothing to list.")


def _field(name: str) -> Callable[[object], object]:
    return lambda item: getattr(item, name)


def show_one(item: BaseModel, as_json: bool) -> None:
    if as_json:
        print_json(item)
    else:
        for name, value in item:
            if value not in (None, [], {}):
                say(f"{name.replace('_', ' ')}: {plain(value)}")


def show_list(
    client: Railcast,
    item: type[BaseModel],
    path: str,
    columns: Mapping[str, Callable[[Any], object]] | Sequence[str] | None = None,
    *,
    as_json: bool,
    as_csv: bool = False,
    limit: int | None = None,
    first: str | None = None,
    last: str | None = None,
    **query: Any,
) -> None:
    query |= {"from": first, "to": last}
    if as_csv:
        if as_json or limit:
            raise typer.BadParameter(
                "--csv gives the whole list, so it goes with neither --json nor --limit."
            )
        client.connection.download(path, sys.stdout.buffer, **query)
        return
    items = client.connection.items(item, path, limit or (None if as_json else _TABLE_ROWS + 1), **query)
    for note in items.about.get("notes", []):
        warn(note)
    if as_json:
        print_json(items)
        return
    table(items[: limit or _TABLE_ROWS], columns or list(item.model_fields))
    if not limit and len(items) > _TABLE_ROWS:
        warn(f"These are the first {_TABLE_ROWS}. For more, pass --limit, --json or --csv.")


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[str, float], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=1)
        yield lambda step, share: bar.update(task, completed=share, description=f"{title}: {step}")


@contextmanager
def working(title: str, client: Railcast | None = None) -> Iterator[Railcast]:
    """A client whose uploads and jobs show their progress."""
    client = client or Railcast()
    with progress_bar(title) as client.connection.watcher:
        try:
            yield client
        except KeyboardInterrupt:
            warn("Stopped waiting. A job that has started goes on: see `railcast jobs list`.")
            raise
        finally:
            client.connection.watcher = None


def given(**options: Any) -> dict[str, Any]:
    """Only what the user typed, so that the server's defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None and value != []}


def pairs(option: str, values: Sequence[str] | None) -> list[tuple[str, str]]:
    if wrong := [value for value in values or () if "=" not in value]:
        raise typer.BadParameter(f"{option} takes NAME=VALUE, not {wrong[0]!r}.")
    return [(name, value) for name, _, value in (one.partition("=") for one in values or ())]


def typed(text: str) -> Any:
    """As JSON where it is JSON, so that `5` is a number and `P7D` text."""
    try:
        return from_json(text)
    except ValueError:
        return text
