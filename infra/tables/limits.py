"""The stated limits of an uploaded table; its size is a setting. All lie above what a depot really brings."""

from infra.errors import Problem

COLUMNS = 3000
CELL_CHARACTERS = 100_000
ROW_CHARACTERS = 4_000_000
JSON_DEPTH = 8
FILES_IN_ARCHIVE = 50_000
PACKING_RATIO = 250
"""Real tables pack to a twentieth or so. Only counted beyond the first 100 MB."""
IN_MEMORY_BYTES = 600_000_000
"""For the formats that are read whole: JSON, and a workbook's unpacked content."""
SHEET_CELLS = 30_000_000
PARQUET_CELLS = 4_000_000_000


def too_large(what: str, limit: int, unit: str, advice: str = "") -> Problem:
    return Problem(f"{what} has more than {limit:,} {unit}, which is the limit. {advice}".strip(), 413)


def check_width(name: str, columns: int) -> None:
    if columns > COLUMNS:
        raise too_large(name, COLUMNS, "columns", "Variables can come in long form, a row for each.")


def long_cell(name: str, line: int) -> Problem:
    return too_large(f"A cell in line {line} of {name}", CELL_CHARACTERS, "characters")
