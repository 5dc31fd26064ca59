"""Reading an upload of labelled texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.api.reading import ReadOptions
from infra.errors import Problem
from infra.jobs.run import Progress
from infra.settings import MEGABYTE
from infra.tables.archives import File
from infra.tables.header import Layout, Target
from infra.tables.limits import too_large
from infra.tables.reader import Rows, Upload, open_upload

# Learning holds every n-gram of every labelled text in memory.
MOST_LABELLED_ROWS = 200_000
MOST_LABELLED_CHARACTERS = 15_000_000
MOST_MEGABYTES = 500
SHOWN_REJECTIONS = 20

_TEXT = (
    "fault_text fault_description failure_description description narrative short_text symptom "
    "fehlertext stoerungstext meldungstext fehlerbeschreibung stoerungsbeschreibung beschreibung kurztext "
    "故障现象 故障描述 故障文本 故障内容 文本 描述 现象 内容 meldung bemerkung comment remarks 备注"
)
_LABEL = (
    "class category fault_class fault_category fault_type failure_mode failure_type "
    "klasse kategorie fehlerklasse fehlerkategorie fehlerart stoerungsart "
    "标签 故障类别 故障类型 故障分类 类别 分类 类型 type typ"
)
TEXT = Target("text", _TEXT, by_last_word=True)
LAYOUT = Layout(
    (TEXT, Target("label", _LABEL, by_last_word=True)),
    required=(("text",), ("label",)),
)


@dataclass(frozen=True)
class TrainingTable:
    upload: Upload | None
    """None where a version's table is learned from again."""
    kept: pa.Table
    """`text` and `label`, trimmed and null where empty, then the other columns as the file spells them."""
    rejected: int
    rejections: list[str]


def labelled(table: pa.Table) -> tuple[list[str], list[str]]:
    """The texts that have a label, and those labels."""
    rows = table.select(["text", "label"]).filter(table["label"].is_valid())
    advice = "Train on a sample."
    if rows.num_rows > MOST_LABELLED_ROWS:
        raise too_large("The upload", MOST_LABELLED_ROWS, "labelled rows", advice)
    if (pc.sum(pc.utf8_length(rows["text"])).as_py() or 0) > MOST_LABELLED_CHARACTERS:
        raise too_large("The labelled text", MOST_LABELLED_CHARACTERS, "characters", advice)
    return rows["text"].fill_null("").to_pylist(), rows["label"].to_pylist()


def read_table(
    files: Sequence[File], options: ReadOptions, scratch: Path, progress: Progress
) -> TrainingTable:
    upload = open_upload(files, LAYOUT, options, scratch)
    parts: list[pa.Table] = []
    rejections: list[str] = []
    rejected = size = 0
    for table in upload.tables:
        for chunk in table.chunks():
            progress(0, "reading")
            rows = table.rows(chunk)
            rejected += len(rows.faults)
            for at in sorted(rows.faults)[: SHOWN_REJECTIONS - len(rejections)]:
                rejections.append(f"{table.grid.name}, line {rows.lines[at]}: {rows.faults[at]}")
            parts.append(_sound_rows(rows))
            size += parts[-1].nbytes
            if size > MOST_MEGABYTES * MEGABYTE:
                raise too_large("The table", MOST_MEGABYTES, "MB", "Leave out columns with `ignore`.")
    kept = sum(part.num_rows for part in parts)
    if rejected > kept:
        raise Problem(
            f"{rejected:,} of {rejected + kept:,} rows cannot be read. The first is {rejections[0]}."
        )
    if not kept:
        raise Problem("The table has a header, but no rows.")
    return TrainingTable(upload, pa.concat_tables(parts, promote_options="permissive"), rejected, rejections)


def _sound_rows(rows: Rows) -> pa.Table:
    columns = {"text": rows.text("text"), "label": rows.text("label")}
    for name, cells in rows.others.items():
        # The file may have a column called `label` although `column` chose another one.
        while name in columns:
            name += " (file)"
        columns[name] = cells
    sound = np.ones(len(rows.lines), np.bool_)
    sound[list(rows.faults)] = False
    return pa.table(columns).filter(sound)
