"""The job that turns an upload into a classifier's next version."""

import pyarrow.parquet as pq

from infra import store
from infra.api.text import TextRowCounts, TextTrainingResult, TextVersion
from infra.database import now, reading, writing
from infra.jobs.run import Run, Superseded, handles
from text_service.classifiers import model_file, versions
from text_service.classifiers.jobs import TRAIN, Training
from text_service.classifiers.loaded import dictionary_cache
from text_service.classifiers.training_table import TrainingTable, read_table
from text_service.language.tokenizer import Tokenizer
from text_service.learning.lesson import Lesson, learn
from text_service.tables import VersionRow


@handles(TRAIN)
def train(run: Run, training: Training) -> None:
    with store.scratch() as scratch:
        table = read_table([one.file() for one in training.files], training.options, scratch, run.progress)
        lesson = learn(*table.labelled(), Tokenizer(dictionary_cache()), run.progress)
        model_file.save(lesson.classifier, scratch / "model.npz")
        pq.write_table(table.kept, scratch / "table.parquet", compression="zstd")
        model, rows = (store.put(scratch / name, "text") for name in ("model.npz", "table.parquet"))

    result = _result(run.classifier, table, lesson)
    facts = result.model_dump(include=set(TextVersion.model_fields))
    try:
        with run.finish(result) as session:
            version = VersionRow(classifier=run.classifier, model_file=model, table_file=rows, **facts)
            versions.add_as_active(session, version)
    except Superseded:
        with writing() as session:
            store.discard(session, [model, rows])
        raise


def _result(name: str, table: TrainingTable, lesson: Lesson) -> TextTrainingResult:
    # A classifier's trainings run one at a time, so no other can take this number.
    with reading() as session:
        number = versions.next_number(session, name)
    unlabelled = table.kept["label"].null_count
    return TextTrainingResult(
        classifier=name,
        version=number,
        method="ngram-svm",
        labels=lesson.classifier.labels,
        rows=TextRowCounts(
            read=table.kept.num_rows + table.rejected,
            learned=lesson.rows,
            unlabelled=unlabelled,
            without_text=table.kept.num_rows - unlabelled - lesson.rows,
            rejected=table.rejected,
        ),
        evaluation=lesson.evaluation,
        trained=now(),
        tables=[one.read_as() for one in table.upload.tables],
        skipped=table.upload.skipped,
        rejections=table.rejections,
    )
