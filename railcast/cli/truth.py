"""Commands for failure types and their ground truth."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

from infra.api.truth import Case, CaseKind, Decision, FailureType, Preview, TrainDay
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
    working,
)
from railcast.client import Railcast

app = typer.Typer()
types = typer.Typer(help="Define what counts as a failure.", no_args_is_help=True)
decisions = typer.Typer(help="Confirm, re-date, dismiss or add a case.", no_args_is_help=True)
app.add_typer(types, name="failure-types")
app.add_typer(decisions, name="decisions")
Words = list[str] | None
_CASE_COLUMNS: dict[str, Callable[[Case], object]] = {
    "id": lambda case: case.id,
    "train": lambda case: case.train,
    "day": lambda case: case.day,
    "kind": lambda case: case.kind + " (pending)" * case.pending,
    "rule": lambda case: case.evidence.rule,
    "records": lambda case: "\n".join(
        f"{one.day} {one.source}: {one.text or one.component or ''}" for one in case.evidence.records[:4]
    ),
}


@types.command("set")
def set_type(
    fleet: str,
    name: str,
    keyword: Words = None,
    component: Words = None,
    code: Annotated[
        Words, typer.Option(help="A log event with this code is a failure; EU* is a pattern.")
    ] = None,
    exclude_keyword: Words = None,
    exclude_code: Words = None,
    no_fault_code: Words = None,
    where: Annotated[Words, typer.Option(metavar="COLUMN=VALUE")] = None,
    classifier: Annotated[str | None, typer.Option(help="With --label: match by a text classifier.")] = None,
    label: Words = None,
    pairing_days: int | None = None,
    late_report_days: int | None = None,
    repeat_days: int | None = None,
    merge_days: int | None = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Show what it would match; save nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Make a failure type or replace its definition.

    Repeat an option for several words; with none, all records count.
    """
    wanted: dict[str, list[str]] = {}
    for column, value in pairs("--where", where):
        wanted.setdefault(column, []).append(value)
    definition: dict[str, Any] = given(
        keywords=keyword, components=component, codes=code, exclude_keywords=exclude_keyword
    )
    definition |= given(
        exclude_codes=exclude_code,
        no_fault_codes=no_fault_code,
        classifier=given(name=classifier, labels=label) or None,
    )
    definition |= given(
        pairing_days=pairing_days,
        late_report_days=late_report_days,
        repeat_days=repeat_days,
        merge_days=merge_days,
        where=wanted,
    )
    client = Railcast().fleet(fleet)
    if preview:
        found = client.preview(name, **definition)
        print_json(found) if as_json else _show_preview(found)
    elif (saved := client.put_failure_type(name, **definition)) and as_json:
        print_json(saved)
    else:
        found = client.preview(name)
        takes = (
            plain(saved.model_dump(include={"keywords", "components", "codes", "classifier", "where"}))
            or "every record"
        )
        say(
            " ".join(
                [
                    f"Saved {name}, which takes {takes}. Its cases: {plain(found.cases) or 'none'}.",
                    *found.notes,
                ]
            )
        )


def _show_preview(found: Preview) -> None:
    say(
        " ".join(
            [
                f"Matched: {plain(found.matched) or 'nothing'}. Cases: {plain(found.cases) or 'none'}.",
                *found.notes,
            ]
        )
    )
    for title, records in (
        ("Matches", found.matches),
        ("Negated", found.negated),
        ("Near misses", found.near_misses),
    ):
        if records:
            say(f"\n{title}:")
            table(records[:10], ["source", "train", "day", "text", "matched_by"])
    for pair in found.just_outside_window[:10]:
        say(
            f"Just outside the window: train {pair.report.train}, reported {pair.report.day}, "
            f"repaired {pair.order.day}"
        )


@types.command("list")
def list_types(fleet: str, as_json: AsJson = False) -> None:
    client = Railcast()
    show_list(
        client,
        FailureType,
        client.fleet(fleet).path("failure-types"),
        ["name", "keywords", "components", "codes"],
        as_json=as_json,
    )


@types.command()
def summary(fleet: str, name: str, as_json: AsJson = False) -> None:
    """Failures, layovers and their cost, repeat repairs, the worst trains."""
    found = Railcast().fleet(fleet).summary(name)
    show_one(found if as_json else found.model_copy(update={"worst_trains": []}), as_json)
    if not as_json and found.worst_trains:
        table(found.worst_trains, ["train", "failures", "unnecessary_layovers"])


@types.command("delete")
def delete_type(fleet: str, name: str, yes: Yes = False) -> None:
    if yes or typer.confirm(f"Delete {name} with its decisions and models for good?", abort=True):
        with working("Deleting") as client:
            client.fleet(fleet).delete_failure_type(name)
        say(f"Deleted {name}.")


@app.command()
def ground_truth(
    fleet: str,
    failure_type: str,
    train: Train = None,
    kind: CaseKind | None = None,
    first: First = None,
    last: Last = None,
    as_of: Annotated[str | None, typer.Option(metavar="DAY", help="As it was known on this day.")] = None,
    limit: Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List a failure type's cases with their evidence."""
    client = Railcast()
    path = client.fleet(fleet).path("failure-types", failure_type, "ground-truth")
    show_list(
        client,
        Case,
        path,
        _CASE_COLUMNS,
        train=train,
        kind=kind,
        first=first,
        last=last,
        as_of=as_of,
        limit=limit,
        as_json=as_json,
        as_csv=as_csv,
    )


@app.command()
def days(
    fleet: str,
    train: Train = None,
    first: First = None,
    last: Last = None,
    limit: Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List each train's days: which have a risk, and which are learned from."""
    client = Railcast()
    show_list(
        client,
        TrainDay,
        client.fleet(fleet).path("days"),
        train=train,
        first=first,
        last=last,
        limit=limit,
        as_json=as_json,
        as_csv=as_csv,
    )


@decisions.command("make")
def decide(
    fleet: str,
    failure_type: str,
    action: Literal["confirm", "redate", "dismiss", "add"],
    case: Annotated[str | None, typer.Option(help="Its id, for all but add.")] = None,
    train: Annotated[str | None, typer.Option(help="For add.")] = None,
    day: Annotated[str | None, typer.Option(help="For redate and add.")] = None,
    kind: Literal["failure", "unnecessary_layover"] | None = None,
    note: str | None = None,
    as_json: AsJson = False,
) -> None:
    """It holds through later uploads."""
    show_one(
        Railcast()
        .fleet(fleet)
        .decide(failure_type, action, **given(case=case, train=train, day=day, kind=kind, note=note)),
        as_json,
    )


@decisions.command("list")
def list_decisions(fleet: str, failure_type: str, limit: Limit = None, as_json: AsJson = False) -> None:
    client = Railcast()
    show_list(
        client,
        Decision,
        client.fleet(fleet).path("failure-types", failure_type, "decisions"),
        limit=limit,
        as_json=as_json,
    )


@decisions.command()
def undo(fleet: str, failure_type: str, decision: int) -> None:
    Railcast().fleet(fleet).undo_decision(failure_type, decision)
    say(f"Undid decision {decision}.")
