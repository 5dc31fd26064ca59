"""The jobs that make a classifier's next version, and the paper's comparison."""

from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic_core import to_json

from infra import store
from infra.api.text import (
    TextComparison,
    TextMethod,
    TextRowCounts,
    TextSettings,
    TextToReview,
    TextTrainingResult,
    TextVersion,
)
from infra.database import now, reading
from infra.errors import Problem
from infra.jobs.run import Run, handles
from text_service.classifiers import model_file, versions
from text_service.classifiers.jobs import COMPARE, RETRAIN, TRAIN, OfVersion, Retraining, Training
from text_service.classifiers.loaded import classifier_in, dictionary_cache
from text_service.classifiers.similar import write_index
from text_service.classifiers.teaching import MOST_TO_REVIEW, taught, worth_labelling
from text_service.classifiers.training_table import TrainingTable, labelled, read_table
from text_service.language.tokenizer import Tokenizer
from text_service.language.vocabulary import STOP_WORDS, TERMS
from text_service.learning.comparison import compare
from text_service.learning.lesson import Lesson, learn
from text_service.tables import ClassifierRow, VersionRow


def _stored_table(key: str) -> pa.Table:
    return pq.ParquetFile(store.path(key)).read()


@handles(TRAIN)
def train(run: Run, training: Training) -> None:
    with store.scratch() as scratch:
        table = read_table([one.file() for one in training.files], training.options, scratch, run.progress)
        _check_nothing_main_was_skipped(run.classifier, table)
        _next_version(run, table, training.options.method, training.options.note, scratch)


def _check_nothing_main_was_skipped(classifier: str, table: TrainingTable) -> None:
    """The new version would go live at once."""
    with reading() as session:
        active = next((one for one in versions.all_active(session) if one.classifier == classifier), None)
    if active and table.upload and table.upload.skipped and 2 * len(table.kept) < active.rows["learned"]:
        raise Problem(
            f"Only {len(table.kept):,} rows could be read, where the active version has "
            f"{active.rows['learned']:,}, so it stays. Passed over: {table.upload.skipped[0]}"
        )


@handles(RETRAIN)
def retrain(run: Run, retraining: Retraining) -> None:
    with reading() as session:
        active = versions.active_or_raise(session, run.classifier)
    method = retraining.method or Retraining.model_validate({"method": active.asked_method}).method or "auto"
    with store.scratch() as scratch:
        _next_version(
            run, TrainingTable(None, _stored_table(active.table_file), 0, []), method, active.note, scratch
        )


def _next_version(
    run: Run, table: TrainingTable, method: TextMethod, note: str | None, scratch: Path
) -> None:
    # A classifier's trainings run one at a time, so no other can take this number.
    with reading() as session:
        known = session.get(ClassifierRow, run.classifier) or ClassifierRow(name=run.classifier)
        corrections = [(one.text, one.label) for one in versions.corrections_of(session, run.classifier)]
    settings = TextSettings.model_validate(known.settings)
    rows = taught(table.kept, corrections, settings.aliases)
    tokenizer = Tokenizer(
        dictionary_cache(), terms=[*TERMS, *settings.terms], stop_words=[*STOP_WORDS, *settings.stop_words]
    )
    texts, labels = labelled(rows)
    lesson = learn(texts, labels, tokenizer, run.progress, method=method)

    model_file.save(lesson.classifier, scratch / "model.npz")
    write_index(map(tokenizer.words, rows["text"].fill_null("").to_pylist()), scratch / "index.npz")
    review = {
        "mislabelled": _mislabelled(lesson, texts, labels),
        "to_label": worth_labelling(rows, lesson.classifier),
    }
    (scratch / "review.json").write_bytes(to_json(review))
    pq.write_table(table.kept, scratch / "table.parquet", compression="zstd")
    pq.write_table(rows, scratch / "learned.parquet", compression="zstd")
    names = ("model.npz", "index.npz", "review.json", "table.parquet", "learned.parquet")
    files = {f"{Path(name).stem}_file": store.put(scratch / name, "text") for name in names}

    unlabelled = rows["label"].null_count
    counts = {
        "learned": lesson.rows,
        "unlabelled": unlabelled,
        "without_text": len(rows) - unlabelled - lesson.rows,
    }
    result = TextTrainingResult(
        classifier=run.classifier,
        version=known.last_version + 1,
        method=lesson.method,
        labels=lesson.classifier.labels,
        rows=TextRowCounts(read=len(rows) + table.rejected, rejected=table.rejected, **counts),
        evaluation=lesson.evaluation,
        trained=now(),
        active=True,
        corrections=len(corrections),
        note=note,
        tables=[one.read_as() for one in table.upload.tables] if table.upload else [],
        skipped=table.upload.skipped if table.upload else [],
        rejections=table.rejections,
    )
    facts = result.model_dump(include=TextVersion.model_fields.keys() - {"active"})
    facts.update(files)
    with run.finish(result) as session:
        versions.add_as_active(session, VersionRow(classifier=run.classifier, asked_method=method, **facts))


def _mislabelled(lesson: Lesson, texts: list[str], labels: list[str]) -> list[TextToReview]:
    times, found = Counter(zip(texts, labels, strict=True)), dict[tuple[str, str], TextToReview]()
    for row, suggested, confidence in lesson.suspects:
        text, label = texts[row], labels[row]
        found.setdefault(
            (text, label),
            TextToReview(
                text=text, label=label, suggested=suggested, confidence=confidence, rows=times[text, label]
            ),
        )
    return list(found.values())[:MOST_TO_REVIEW]


@handles(COMPARE)
def compare_learners(run: Run, chosen: OfVersion) -> None:
    with reading() as session:
        version = versions.version_or_raise(session, run.classifier, chosen.version)
    rows = compare(
        *labelled(_stored_table(version.learned_file)),
        classifier_in(version.model_file).tokenizer,
        run.progress,
    )
    with run.finish(TextComparison(version=chosen.version, rows=rows)):
        pass
