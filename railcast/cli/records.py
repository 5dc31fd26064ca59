"""Commands for fleets and their records."""

from typing import Annotated, Literal

import typer

from infra.api.fleets import (
    DailyRollup,
    Fleet,
    Kind,
    RejectedRow,
    SavedMapping,
    StoredUpload,
    UploadResult,
    Variable,
    VariableKind,
)
from infra.api.records import RECORDS
from railcast.cli import reading
from railcast.cli.advice import in_commands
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
    plain,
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
fleets = typer.Typer(help="Make, list and delete fleets.", no_args_is_help=True)
uploads = typer.Typer(help="List uploads, see their rejected rows, withdraw one.", no_args_is_help=True)
variables = typer.Typer(help="List variables and set their kinds.", no_args_is_help=True)
mappings = typer.Typer(help="List and delete the options that uploads have saved.", no_args_is_help=True)
for _name, _group in {
    "fleets": fleets,
    "uploads": uploads,
    "variables": variables,
    "mappings": mappings,
}.items():
    app.add_typer(_group, name=_name)


@fleets.command("set")
def set_fleet(
    fleet: str,
    timezone: Annotated[
        str | None, typer.Option(help="Such as Europe/Berlin; UTC for a new fleet unless given.")
    ] = None,
    unknown_train: Annotated[
        list[str] | None, typer.Option(help="An id that stands for no train; later uploads reject it.")
    ] = None,
    train_pattern: Annotated[
        str | None, typer.Option(help="A regular expression that every train id matches.")
    ] = None,
    order_type: Annotated[
        list[str] | None, typer.Option(metavar="WORD=TYPE", help="Such as PM01=corrective.")
    ] = None,
    silent_days: Literal["auto", "normal", "missing"] | None = None,
    min_distance_km: float | None = None,
    uptime_code: str | None = None,
    as_json: AsJson = False,
) -> None:
    """Make a fleet, or change its settings."""
    settings = given(
        timezone=timezone,
        unknown_trains=unknown_train,
        train_pattern=train_pattern,
        order_types=dict(pairs("--order-type", order_type)) or None,
        silent_days=silent_days,
        min_distance_km=min_distance_km,
        uptime_code=uptime_code,
    )
    own = Railcast().fleet(fleet)
    show_one(own.put(**settings), as_json)
    for train in unknown_train or ():
        if own.records("logs", train=train, limit=1):
            warn(
                "This holds for later uploads. To remove what is stored: railcast fleets delete "
                f"{fleet} --train {train}"
            )


@fleets.command("list")
def list_fleets(as_json: AsJson = False) -> None:
    show_list(
        Railcast(), Fleet, "/fleets", ["name", "timezone", "unknown_trains", "train_pattern"], as_json=as_json
    )


@fleets.command("delete")
def delete_fleet(
    fleet: str,
    train: Annotated[str | None, typer.Option(help="Delete only this train.")] = None,
    yes: Yes = False,
) -> None:
    """Delete a fleet, or one of its trains, with all that follows from it."""
    what = f"the fleet {fleet}" if train is None else f"train {train} of {fleet}"
    if yes or typer.confirm(f"Delete {what} for good?", abort=True):
        with working("Deleting") as client:
            client.fleet(fleet).delete() if train is None else client.fleet(fleet).delete_train(train)
        say(f"Deleted {what}.")


@app.command()
def upload(
    fleet: str,
    kind: Kind,
    files: reading.Files,
    column: reading.Column = None,
    set_: reading.Set = None,
    ignore: reading.Ignore = None,
    header: reading.Header = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    delimiter: reading.Delimiter = None,
    train_from: Literal["filename", "sheet"] | None = None,
    timezone: Annotated[str | None, typer.Option(help="The file's, if it is not the fleet's.")] = None,
    date_format: Annotated[str | None, typer.Option(help="Such as %d/%m/%Y.")] = None,
    decimal: Literal["comma", "point"] | None = None,
    repeats: Annotated[
        Literal["drop", "keep"] | None, typer.Option(help="keep counts equal rows of a file.")
    ] = None,
    covers_from: Annotated[
        str | None, typer.Option(metavar="DAY", help="The export is complete from this day.")
    ] = None,
    covers_to: Annotated[
        str | None, typer.Option(metavar="DAY", help="The export is complete up to this day.")
    ] = None,
    available_at: Annotated[
        str | None, typer.Option(metavar="TIME", help="When a past download really arrived.")
    ] = None,
    mapping: Annotated[str | None, typer.Option(help="Use the options saved under this name.")] = None,
    save_mapping: Annotated[str | None, typer.Option(help="Save these options under this name.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how it would be read; store nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Upload records. Several files are stored together or not at all."""
    how = given(
        column=column,
        set=set_,
        ignore=ignore,
        header=header,
        sheet=sheet,
        encoding=encoding,
        delimiter=delimiter,
    )
    how |= given(
        train_from=train_from, timezone=timezone, date_format=date_format, decimal=decimal, repeats=repeats
    )
    once = given(
        covers_from=covers_from,
        covers_to=covers_to,
        available_at=available_at,
        mapping=mapping,
        dry_run=dry_run,
    )
    with working("Uploading") as client:
        client.fleet(fleet).get()  # Before a large file is sent in vain.
        result = client.fleet(fleet).upload(kind, files, **how, **once)
        if save_mapping:
            client.fleet(fleet).save_mapping(save_mapping, **how)
    print_json(result) if as_json else _show_upload(fleet, kind, result)


def _show_upload(fleet: str, kind: Kind, result: UploadResult) -> None:
    say(
        f"{f'Upload {result.upload}' if result.upload else 'Dry run, nothing stored'}: read "
        f"{result.read:,}, stored {result.stored:,} ({result.updated:,} of them updates), duplicates "
        f"{result.duplicates:,}, rejected {result.rejected:,}."
    )
    roles = {
        name: f"{result.variables.get(name, '')} {role}".strip() for name, role in result.columns.items()
    }
    say(f"Columns: {plain(roles)}")
    if how := plain({"encoding": result.encoding, "dates": result.date_format}):
        say(f"Read with {how}")
    for example in result.rejected_examples:
        say(
            f"Rejected {result.rejected_reasons[example.reason]:,}: {example.reason} (first in line "
            f"{example.line} of {example.file})"
        )
    if result.rejected and result.upload:
        say(f"To see them all: railcast uploads rejected {fleet} {result.upload} --csv")
    if words := result.order_types_not_understood:
        say(
            f"Order types not understood ({plain(words)}). Map them: railcast fleets set {fleet} "
            "--order-type WORD=corrective"
        )
    for line in [*(f"Passed over: {why}" for why in result.skipped), *result.notes]:
        say(in_commands(line))
    if result.preview:
        table([RECORDS[kind].model_validate(row) for row in result.preview], list(RECORDS[kind].model_fields))


@uploads.command("list")
def list_uploads(fleet: str, limit: Limit = None, as_json: AsJson = False, as_csv: AsCsv = False) -> None:
    client, columns = (
        Railcast(),
        ["id", "kind", "filename", "first_day", "last_day", "read", "stored", "duplicates", "rejected"],
    )
    show_list(
        client,
        StoredUpload,
        client.fleet(fleet).path("uploads"),
        columns,
        limit=limit,
        as_json=as_json,
        as_csv=as_csv,
    )


@uploads.command()
def rejected(
    fleet: str, upload: int, limit: Limit = None, as_json: AsJson = False, as_csv: AsCsv = False
) -> None:
    """The rows that were set aside, with line and reason."""
    client = Railcast()
    show_list(
        client,
        RejectedRow,
        client.fleet(fleet).path("uploads", upload, "rejected"),
        limit=limit,
        as_json=as_json,
        as_csv=as_csv,
    )


@uploads.command()
def withdraw(fleet: str, upload: int) -> None:
    """Make the fleet what it would be without this upload."""
    with working("Withdrawing") as client:
        client.fleet(fleet).withdraw(upload)
    say(f"Withdrew upload {upload}.")


@mappings.command("list")
def list_mappings(fleet: str, as_json: AsJson = False) -> None:
    client = Railcast()
    show_list(client, SavedMapping, client.fleet(fleet).path("mappings"), as_json=as_json)


@mappings.command("delete")
def delete_mapping(fleet: str, name: str) -> None:
    Railcast().fleet(fleet).delete_mapping(name)
    say(f"Deleted the mapping {name}.")


@app.command()
def records(
    fleet: str,
    kind: Literal[Kind, "daily"],
    train: Train = None,
    code: str | None = None,
    first: First = None,
    last: Last = None,
    limit: Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Read stored records back, or their daily roll-ups."""
    client, item = Railcast(), DailyRollup if kind == "daily" else RECORDS[kind]
    show_list(
        client,
        item,
        client.fleet(fleet).path(kind),
        train=train,
        code=code,
        first=first,
        last=last,
        limit=limit,
        as_json=as_json,
        as_csv=as_csv,
    )


@variables.command("list")
def list_variables(fleet: str, limit: Limit = None, as_json: AsJson = False) -> None:
    client = Railcast()
    show_list(client, Variable, client.fleet(fleet).path("variables"), limit=limit, as_json=as_json)


@variables.command("set")
def set_variable(fleet: str, name: str, kind: VariableKind) -> None:
    with working("Rolling up again") as client:
        client.fleet(fleet).set_variable(name, kind)
    say(f"{name} is now {kind}.")


@app.command()
def quality(fleet: str, as_json: AsJson = False) -> None:
    """What the data covers, and what in it looks wrong."""
    report = Railcast().fleet(fleet).quality()
    if as_json:
        print_json(report)
        return
    table(report.coverage, ["kind", "records", "first_day", "last_day"])
    say(f"\nA day without logs counts as {report.silent_days}. The trains whose logs are oldest:")
    overdue = sorted(report.trains, key=lambda train: (-train.days_since_last_log, -train.gap_days))
    table(
        overdue[:10],
        ["train", "first_day", "last_day", "days_with_records", "days_since_last_log", "gap_days"],
    )
    findings = {
        "Constant variables": report.constant_variables,
        "New codes": [one.code for one in report.new_codes],
        "Codes that the code list lacks": report.codes_without_description,
        "Trains without logs": report.trains_without_logs,
    }
    for title, names in findings.items():
        if names:
            say(f"{title} ({len(names)}): {plain(names[:20])}")
    if report.suspect_ids:
        say(f"\nIds to check ({len(report.suspect_ids)}):")
        table(report.suspect_ids[:10], ["train", "records", "reason"])
