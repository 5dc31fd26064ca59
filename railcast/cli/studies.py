"""Commands for the papers' experiments."""

from typing import Annotated, Any, Literal

import typer

from infra.api.studies import RankedResult, Study
from railcast.cli.models import show_model
from railcast.cli.output import AsCsv, AsJson, Limit, pairs, print_json, say, show_list, table, working
from railcast.client import FleetClient, Railcast

app = typer.Typer()
studies = typer.Typer(help="Run the papers' experiments on your fleet.", no_args_is_help=True)
app.add_typer(studies, name="studies")

_COLUMNS = (
    "rank warning_days window_days horizon_hours component feature_set learner selector roc_auc pr_auc "
    "base_rate precision recall false_positive_rate servable"
)
_LISTS = {
    "warning_days",
    "window_days",
    "learners",
    "selectors",
    "horizon_hours",
    "features",
    "attributes",
    "fold_days",
}


def _show(fleet: FleetClient, study: Study, limit: int) -> None:
    if not study.cells:
        say(f"Study {study.id}, {study.state}, has no cells. `railcast jobs wait {study.id}` says more.")
        return
    say(
        f"Study {study.id}, {study.state}: {study.cells_done} of {study.cells} cells, ranked by "
        f"{study.ranked_by}."
    )
    results = fleet.study_results(study.id, limit=limit)
    table(
        results, [name for name in _COLUMNS.split() if any(getattr(one, name) is not None for one in results)]
    )
    for note in dict.fromkeys([*study.notes, *(one.note for one in results if one.note)]):
        say(f"Note: {note}")
    if ruled := next((one for one in results if one.rules), None):
        say("\n  ".join([f"The rules of result {ruled.rank}:", *ruled.rules]))
    if results and results[0].weights:
        say("\nThe largest weights of result 1:")
        table(
            list(results[0].weights.items())[:12],
            {"feature": lambda one: one[0], "weight": lambda one: one[1]},
        )


@studies.command()
def run(
    fleet: str,
    kind: Literal["prediction", "layover", "sampling", "logistic"],
    failure_type: str,
    chosen: Annotated[
        list[str] | None, typer.Option("--set", help="A setting: learners=ripper,forest.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a study, and show its best results."""
    settings: dict[str, Any] = {}
    for name, value in pairs("--set", chosen):
        name = name.replace("-", "_")
        settings[name] = value.split(",") if name in _LISTS else value
    with working("Studying") as client:
        study = client.fleet(fleet).run_study(kind, failure_type, **settings)
    if as_json:
        print_json(study)
    else:
        _show(client.fleet(fleet), study, 15)


@studies.command("list")
def list_studies(fleet: str, as_json: AsJson = False) -> None:
    client, columns = Railcast(), ["id", "kind", "failure_type", "state", "cells_done", "cells", "created"]
    show_list(client, Study, client.fleet(fleet).path("studies"), columns, as_json=as_json)


@studies.command()
def show(fleet: str, study: int, limit: Limit = None, as_json: AsJson = False, as_csv: AsCsv = False) -> None:
    """Its ranked results."""
    own = (client := Railcast()).fleet(fleet)
    if as_json or as_csv:
        show_list(
            client,
            RankedResult,
            own.path("studies", study, "results"),
            limit=limit,
            as_json=as_json,
            as_csv=as_csv,
        )
    else:
        _show(own, own.study(study), limit or 50)


@studies.command()
def activate(fleet: str, study: int, rank: int, as_json: AsJson = False) -> None:
    """Train a model with a result's settings, and make it the active one."""
    with working("Training") as client:
        model = client.fleet(fleet).activate_result(study, rank)
    show_model(fleet, model, as_json)


@studies.command()
def delete(fleet: str, study: int) -> None:
    """Also cancels it, if it runs."""
    Railcast().fleet(fleet).delete_study(study)
