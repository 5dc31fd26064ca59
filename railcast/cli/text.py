"""Commands for fault text."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer
from pydantic import BaseModel

from infra.api.text import (
    ClassifiedText,
    StoredTextCorrection,
    TextClassifier,
    TextMethod,
    TextTopic,
    TextToReview,
    TextTrainingResult,
)
from railcast.cli import reading
from railcast.cli.output import (
    AsCsv,
    AsJson,
    Limit,
    Yes,
    fail,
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
from railcast.client import Items, Railcast

app = typer.Typer()
classifiers = typer.Typer(help="Train, list and delete text classifiers.", no_args_is_help=True)
app.add_typer(classifiers, name="classifiers")


def show_classified(texts: Sequence[str], answers: Items[ClassifiedText]) -> None:
    columns: dict[str, Callable[[tuple[str, ClassifiedText]], object]] = {
        "text": lambda pair: pair[0][:80],
        "label": lambda pair: (pair[1].label or "") + " (uncertain)" * pair[1].uncertain,
        "confidence": lambda pair: f"{pair[1].confidence:.0%}",
        "deciding words": lambda pair: pair[1].evidence,
    }
    if any(answer.similar for answer in answers):
        columns["similar"] = lambda pair: "\n".join(
            f"{one.text[:80]} ({plain({'label': one.label, **one.columns})})" for one in pair[1].similar or ()
        )
    if any(answer.topics for answer in answers):
        columns["topics"] = lambda pair: {
            at: share for at, share in enumerate(pair[1].topics or ()) if share >= 0.1
        }
    table(list(zip(texts, answers, strict=True)), columns)
    if note := answers.about["note"]:
        say(note)


@app.command()
def classify(
    classifier: str,
    texts: Annotated[
        list[str] | None, typer.Argument(help="Without any, a text on each line of standard input.")
    ] = None,
    similar: Annotated[int, typer.Option(help="Show so many of the most similar past records.")] = 0,
    topics: Annotated[
        bool, typer.Option("--topics", help="Show the topic mix of an lda-svm version.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Label fault texts. For a table of them, see `classifiers label-file`."""
    texts = texts or [line.rstrip("\r\n") for line in sys.stdin]
    answers = Railcast().classifier(classifier).classify(texts, similar=similar, topics=topics)
    print_json(answers) if as_json else show_classified(texts, answers)


@classifiers.command()
def label_file(
    classifier: str,
    files: reading.Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to write it: NAME.xlsx or NAME.csv.")],
    column: reading.Column = None,
    header: reading.Header = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    delimiter: reading.Delimiter = None,
    as_json: AsJson = False,
) -> None:
    """Label every row of a table, and write it with its columns kept."""
    if output.resolve() in [file.resolve() for file in files]:
        raise typer.BadParameter("--output would overwrite the file itself.")
    options = given(column=column, header=header, sheet=sheet, encoding=encoding, delimiter=delimiter)
    with working("Classifying") as client:
        result = client.classifier(classifier).classify_file(files, output, **options)
    if as_json:
        print_json(result)
        return
    say(
        f"Wrote {result.rows:,} rows to {output}, {result.uncertain:,} of them uncertain: "
        f"{plain(result.labels)}"
    )
    unread = (
        f"{result.unreadable:,} rows could not be read, and have no label." if result.unreadable else None
    )
    for line in filter(None, [unread, result.note, *(f"Passed over: {why}" for why in result.skipped)]):
        say(line)


@classifiers.command()
def starter(classifier: Annotated[str, typer.Argument()] = "signalling") -> None:
    """Make a classifier of ten kinds of signalling equipment, from simulated records. It is not validated."""
    with working("Training") as client:
        if classifier in [one.name for one in client.classifiers()]:
            fail(f"There is a classifier {classifier!r} already. Name another, or delete it first.")
        made = make_starter(client, classifier)
    say(f"Made {classifier}, with the labels {plain(made.labels)}.\n{made.note}")


def make_starter(client: Railcast, name: str) -> TextTrainingResult:
    from railcast.starter.records import starter_records

    note = (
        "Trained on simulated, model-labelled records, and not validated: its figures say nothing of "
        "real ones."
    )
    return client.classifier(name).train(starter_records(), note=note)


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
    _show_training(result, as_json)


@classifiers.command()
def retrain(classifier: str, method: TextMethod | None = None, as_json: AsJson = False) -> None:
    """Learn a new version from the active one's table, with today's settings and corrections."""
    with working("Training") as client:
        _show_training(client.classifier(classifier).retrain(method), as_json)


def _show_training(result: TextTrainingResult, as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    figures = result.evaluation
    say(
        f"Version {result.version} of {result.classifier} learned from {result.rows.learned:,} of "
        f"{result.rows.read:,} rows. On texts "
        f"that it had not seen: accuracy {figures.accuracy:.3f}, macro-F1 {figures.macro_f1:.3f}."
    )
    for read in result.tables[:5]:
        say(f"Columns of {read.name}: {plain(read.columns)}")
    if figures.distinct_texts < 50:
        say(f"With only {figures.distinct_texts} different texts, these figures say little.")
    table(figures.labels, ["label", "rows", "precision", "recall", "f1"])
    for line in [
        *filter(None, [result.note]),
        *result.rejections,
        *(f"Passed over: {why}" for why in result.skipped),
    ]:
        say(line)


@classifiers.command()
def settings(
    classifier: str,
    term: Annotated[list[str] | None, typer.Option(help="A Chinese word to keep whole.")] = None,
    stop_word: Annotated[
        list[str] | None, typer.Option(help="A word to ignore, such as a station's name.")
    ] = None,
    alias: Annotated[
        list[str] | None, typer.Option(metavar="LABEL=MEANT", help="Merge a label into another.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show or set what the next version learns with. A list that is given replaces the earlier one."""
    own, changes = (
        Railcast().classifier(classifier),
        given(terms=term, stop_words=stop_word, aliases=dict(pairs("--alias", alias)) or None),
    )
    show_one(own.put_settings(**changes) if changes else own.settings(), as_json)


@classifiers.command()
def correct(
    classifier: str, text: str, label: str, new_label: Annotated[bool, typer.Option("--new-label")] = False
) -> None:
    """Give a text its right label."""
    own = Railcast().classifier(classifier)
    if not new_label and label not in (labels := own.get().labels):
        fail(f"The classifier has no label {label!r}, only {plain(labels)}. To add it, pass --new-label.")
    [stored] = own.correct({text: label})
    say(f"Stored correction {stored.id}. `railcast classifiers retrain {classifier}` learns from it.")


@classifiers.command()
def uncorrect(classifier: str, correction: int) -> None:
    """Delete a correction."""
    Railcast().classifier(classifier).delete_correction(correction)
    say(f"Deleted correction {correction}.")


_SHOWN: dict[str, tuple[type[BaseModel], list[str] | None]] = {
    "versions": (TextClassifier, ["version", "active", "method", "trained", "corrections", "note"]),
    "corrections": (StoredTextCorrection, None),
    "mislabelled": (TextToReview, None),
    "to-label": (TextToReview, ["text", "suggested", "confidence", "rows"]),
    "topics": (TextTopic, None),
}


@classifiers.command()
def show(
    classifier: str,
    what: Literal["versions", "corrections", "mislabelled", "to-label", "topics"],
    limit: Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List its versions, corrections, rows that look mislabelled or are worth labelling, or topics."""
    client, (item, columns) = Railcast(), _SHOWN[what]
    show_list(
        client,
        item,
        f"{client.classifier(classifier).path}/{what}",
        columns,
        limit=limit,
        as_json=as_json,
        as_csv=as_csv,
    )


@classifiers.command()
def activate(classifier: str, version: int) -> None:
    """Roll back to a version."""
    say(f"Version {Railcast().classifier(classifier).activate(version).version} is active.")


@classifiers.command()
def compare(classifier: str, as_json: AsJson = False) -> None:
    """Compare five learners, on words and on topics."""
    with working("Comparing") as client:
        result = client.classifier(classifier).compare()
    print_json(result) if as_json else table(
        result.rows, ["space", "learner", "precision", "recall", "f1", "accuracy"]
    )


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
