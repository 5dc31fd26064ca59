"""Which files the database needs, whichever service's they are."""

import re

from sqlalchemy import Connection, MetaData, Text, cast, select

from infra.store.files import KEY

# A key in a column of any other name would be taken for an orphan's. A test looks for such columns.
FILE_COLUMN = re.compile(r"(\w+_)?files?|rollups|sheets|handed")


def tables_of(connection: Connection) -> MetaData:
    (found := MetaData()).reflect(connection)
    return found


def needed_files(connection: Connection, columns: re.Pattern[str] = FILE_COLUMN) -> set[str]:
    return {
        key
        for table in tables_of(connection).sorted_tables
        for column in table.columns
        if columns.fullmatch(column.name)
        for content in connection.execute(select(cast(column, Text))).scalars()
        for key in KEY.findall(content or "")
    }
