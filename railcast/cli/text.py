"""Commands for fault text."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from infra.api.text import ClassifiedText, TextClassifier, TextMethod
from railcast.cli import reading
from railcast.cli.output import AsJson, Yes, given, print_json, say, show_list, table, working
from railcast.client import Railcast

app = typer.Typer()
classifiers = typer.Typer(help="Train, list and delete text classifiers.", no_args_is_help=True)
app.add_typer(classifiers, name="classifiers")


def show_classified(texts: Sequence[str], answers: Sequence[ClassifiedText]) -> None:
    table(
        list(zip(texts, answers, strict=True)),
        {
            "text": lambda pair: pair[0][:80],
            "label": lambda pair: (pair[1].label or "") + " (uncertain)" * pair[1].uncertain,
            "confidence": lambda pair: f"{pair[1].confidence:.0%}",
            "deciding words": lambda pair: pair[1].evidence,
        },
    )


@app.command()
def classify(
    classifier: str,
    texts: Annotated[
        list[str] | None, typer.Argument(help="Without any, a text on each line of standard input.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Label fault texts."""
    texts = texts or [line.rstrip("\r\n") for line in sys.stdin]
    answers = Railcast().classifier(classifier).classify(texts)
    print_json(answers) if as_json else show_classified(texts, answers)


@classifiers.command()
def train(
    classifier: str,
    files: reading.Files,
    method: TextMethod | None = None,
    column: reading.Column = None,
    set_: reading.Set = None,
    ignore: reading.Ignore = None,
    header: reading.Header = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    delimiter: reading.Delimiter = None,
    as_json: AsJson = False,
) -> None:
    """Learn a new version from a table with the columns text and label."""
    options = given(
        method=method,
        column=column,
        set=set_,
        ignore=ignore,
        header=header,
        sheet=sheet,
        encoding=encoding,
        delimiter=delimiter,
    )
    with working("Training") as client:
        result = client.classifier(classifier).train(files, **options)
    if as_json:
        print_json(result)
        return
    figures = result.evaluation
    say(
        f"Version {result.version} of {classifier} learned from {result.rows.learned:,} of "
        f"{result.rows.read:,} rows. On texts "
        f"that it had not seen: accuracy {figures.accuracy:.3f}, macro-F1 {figures.macro_f1:.3f}."
    )
    table(figures.labels, ["label", "rows", "precision", "recall", "f1"])
    for line in [*result.rejections, *(f"Passed over: {why}" for why in result.skipped)]:
        say(line)


@classifiers.command("list")
def list_classifiers(as_json: AsJson = False) -> None:
    show_list(
        Railcast(),
        TextClassifier,
        "/text/classifiers",
        ["name", "version", "method", "labels"],
        as_json=as_json,
    )


@classifiers.command("delete")
def delete_classifier(classifier: str, yes: Yes = False) -> None:
    if yes or typer.confirm(f"Delete {classifier} with all its versions for good?", abort=True):
        Railcast().classifier(classifier).delete()
        say(f"Deleted {classifier}.")
