from collections import Counter
from datetime import timedelta

import pyarrow as pa
import pyarrow.parquet as pq
from sqlmodel import select

from infra import store
from infra.api.text import ClassifiedFile
from infra.database import now, reading, writing
from infra.jobs.run import Run, every_tick, handles
from infra.tables.header import Layout
from infra.tables.reader import Rows, open_upload
from text_service.classifiers import versions
from text_service.classifiers.jobs import CLASSIFY_FILE, FileToClassify
from text_service.classifiers.loaded import classifier_in
from text_service.classifiers.training_table import TEXT
from text_service.learning.classifier import Classifier
from text_service.tables import ClassifiedFileRow

_KEPT_FOR = timedelta(days=7)
_ADDED = pa.schema(
    {
        "predicted_label": pa.string(),
        "confidence": pa.float64(),
        "uncertain": pa.bool_(),
        "evidence": pa.string(),
    }
)


def _answers(run: Run, classifier: Classifier, rows: Rows, share: float) -> pa.Table:
    texts = ["" if at in rows.faults else text or "" for at, text in enumerate(rows.text("text").to_pylist())]
    answers = []
    for start in range(0, len(texts), 2000):
        run.progress(share * start / len(texts), "classifying")
        for at, one in enumerate(classifier.classify(texts[start : start + 2000]), start):
            evidence = rows.faults.get(at) or ", ".join(one["evidence"])
            answers.append(
                dict(
                    zip(
                        _ADDED.names,
                        (one["label"], one["confidence"], one["uncertain"], evidence),
                        strict=True,
                    )
                )
            )
    return pa.Table.from_pylist(answers, _ADDED)


@handles(CLASSIFY_FILE)
def classify_file(run: Run, asked: FileToClassify) -> None:
    with reading() as session:
        version = versions.version_or_raise(session, run.classifier, asked.version)
    classifier, labels, tally = classifier_in(version.model_file), Counter[str](), Counter[str]()
    with store.scratch() as scratch:
        upload = open_upload(
            [one.file() for one in asked.files], Layout((TEXT,), (("text",),)), asked.options, scratch
        )
        own = list(dict.fromkeys(name for table in upload.tables for name in table.cells(None)))
        added = list(_ADDED)
        # A file that was classified before has these columns already, and keeps them.
        while not {field.name for field in added}.isdisjoint(own):
            added = [field.with_name(f"new_{field.name}") for field in added]
        schema = pa.schema([*((name, pa.string()) for name in own), *added])
        with pq.ParquetWriter(scratch / "classified.parquet", schema) as writer:
            for done, table in enumerate(upload.tables):
                for chunk in table.chunks():
                    rows = table.rows(chunk)
                    answers, cells = (
                        _answers(run, classifier, rows, (done + chunk.share) / len(upload.tables)),
                        table.cells(rows),
                    )
                    kept = [cells.get(name, pa.nulls(len(answers), pa.string())) for name in own]
                    writer.write_table(pa.table([*kept, *answers.columns], schema=schema))
                    labels.update(answers["predicted_label"].drop_null().to_pylist())
                    tally.update(
                        rows=len(answers),
                        uncertain=sum(answers["uncertain"].to_pylist()),
                        unreadable=len(rows.faults),
                    )
        file = store.put(scratch / "classified.parquet", "text")
    counts = {name: tally[name] for name in ("rows", "uncertain", "unreadable")}
    result = ClassifiedFile(
        file=run.id,
        version=asked.version,
        note=version.note,
        labels=dict(labels.most_common()),
        skipped=upload.skipped,
        **counts,
    )
    with run.finish(result) as session:
        session.add(
            ClassifiedFileRow(id=run.id, classifier=run.classifier, file=file, expires=now() + _KEPT_FOR)
        )


@every_tick
def delete_expired() -> None:
    expired = select(ClassifiedFileRow).where(ClassifiedFileRow.expires < now())
    with reading() as session:
        if session.exec(expired).first() is None:
            return
    with writing() as session:
        for row in session.exec(expired).all():
            store.discard(session, [row.file])
            session.delete(row)
