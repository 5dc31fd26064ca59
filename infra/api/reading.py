"""How to read an uploaded table, and how it was read."""

from typing import Literal

from pydantic import Field

from infra.api.base import Answer, Question, TimeZone, Word


class ReadOptions(Question):
    column: list[Word] = Field(
        default=[],
        description="`TARGET:NAME` or `TARGET:#POSITION`. Repeat a target to join a date and a time.",
        examples=[["train:Vehicle"]],
    )
    set: list[Word] = Field(default=[], description="`TARGET:VALUE`, for a column that the file lacks.")
    ignore: list[Word] = Field(default=[], description="Columns to leave out, by name or `#POSITION`.")
    header: str | None = Field(
        None,
        max_length=10_000,
        description="The column names, comma-separated, of a file without a header row.",
    )
    sheet: list[Word] = Field(default=[], description="Read only these sheets of a workbook.")
    encoding: Word | None = Field(
        None, description="Such as `cp1252` or `gb18030`; found by itself if not given."
    )
    delimiter: Literal[",", ";", "|", "tab"] | None = None


class RecordOptions(ReadOptions):
    train_from: Literal["filename", "sheet"] | None = None
    timezone: TimeZone | None = Field(
        None, description="The zone of times without an offset, if not the fleet's."
    )
    date_format: Word | None = Field(None, description="Such as `%d/%m/%Y`, `MM/DD/YYYY` or `dmy`.")
    decimal: Literal["comma", "point"] | None = Field(None, description="Settles numbers such as `1.234`.")
    repeats: Literal["drop", "keep"] = Field("drop", description="`keep` counts equal rows of one file.")


class TableRead(Answer):
    """One table of an upload: a file, a sheet, or one of several side by side."""

    name: str = Field(examples=["logs.xlsx, sheet Jan"])
    format: str = Field(examples=["xlsx"])
    encoding: str | None
    delimiter: str | None
    header_line: int | None
    columns: dict[str, str] = Field(description="Each column's role.", examples=[{"BAUNR": "train"}])
