"""What an upload's job tells its user."""

from infra.api.fleets import UploadResult
from infra.messages.fleet import ODOMETER, SLOTS, FleetSnapshot, StoredVariable, variable_key
from infra.spelling import squeezed
from ingest_service.quality.ids import is_placeholder
from ingest_service.records.listing import public_records
from ingest_service.records.merging import Counts, united
from ingest_service.uploads.checking import Rules
from ingest_service.uploads.reading import Reading
from ingest_service.uploads.variables import canonical, name_and_slot

_ROLES = {"variables": "variable", "attributes": "attribute", "columns": "kept"}


def upload_result(upload: int, fleet: FleetSnapshot, rules: Rules, reading: Reading) -> UploadResult:
    """Before the merging, which `counted` adds."""
    tables = [table.read_as(_ROLES[rules.kind.others]) for table in reading.upload.tables[:100]]
    for table in tables:
        for name, role in table.columns.items():
            if role == "variable" and canonical(name_and_slot(name)[0], rules.odometer) == ODOMETER:
                table.columns[name] = ODOMETER
    rejected = reading.rejected.reasons
    typed = reading.names if rules.kind.others != "columns" else {}
    return UploadResult(
        upload=None if rules.options.dry_run else upload,
        read=reading.rows,
        stored=0,
        updated=0,
        duplicates=reading.rows - rejected.total(),
        rejected=rejected.total(),
        rejected_reasons=dict(rejected.most_common()),
        rejected_examples=reading.rejected.examples,
        encoding=tables[0].encoding,
        date_format=next((shape for shape, _ in reading.orders.shapes.most_common(1)), None),
        columns={name: role for table in tables for name, role in table.columns.items()},
        variables={name: rules.kinds[key] for key, name in typed.items() if key in rules.kinds},
        tables=tables,
        skipped=reading.upload.skipped[:100],
        order_types_not_understood={
            word: rows
            for word, rows in reading.order_words.most_common(100)
            if squeezed(word) not in fleet.order_types
        },
        notes=_notes(rules, reading),
        preview=_preview(fleet, rules, reading) if rules.options.dry_run else [],
    )


def counted(result: UploadResult, counts: Counts) -> UploadResult:
    result.stored, result.updated = counts.stored, counts.updated
    result.duplicates -= counts.stored
    if counts.overridden:
        result.notes.append(
            f"{counts.overridden:,} rows are the same record as a later line of their file, but differ from "
            "it. The later line counts; repeats=keep would keep both."
        )
    return result


def _notes(rules: Rules, reading: Reading) -> list[str]:
    unread = [name for name in reading.names.values() if name.endswith(" as written")]
    notes = [
        f"Some cells of {name.split()[0]} were not understood, and are kept as {name!r}." for name in unread
    ]
    notes += [
        f"The train {train!r} looks like a stand-in for an unknown one. If it is, add it to the fleet's "
        "`unknown_trains` and delete that train, or it will be ranked like any other."
        for train in sorted({train for _, train in reading.staged.sizes if train and is_placeholder(train)})[
            :3
        ]
    ]
    if rules.kind.name == "workshop-orders" and not any(
        {"text", "activity", "component"} & {*table.header.found, *table.header.given}
        for table in reading.upload.tables
    ):
        notes.append(
            "These orders have no text, activity or component, so no keyword or component can match them."
        )
    if (
        rules.kind.name == "logs"
        and variable_key(ODOMETER) in reading.kinds
        and not reading.kinds[variable_key(ODOMETER)].numbers
    ):
        notes.append(f"No value of {ODOMETER} is a number, so it gives no distance.")
    return notes


def _preview(fleet: FleetSnapshot, rules: Rules, reading: Reading) -> list[dict[str, object]]:
    rows = united(rules.kind, [reading.first] if reading.first is not None else [])
    long_form = rows["variable"].to_pylist()
    variables = {}
    for key, name in reading.names.items():
        slots = [
            slot
            for slot in SLOTS
            if f"{key}_{slot}" in rows.column_names
            or (key in long_form and rows[f"value_{slot}"].null_count < len(rows))
        ]
        if slots and key in rules.kinds:
            variables[key] = StoredVariable(name=name, kind=rules.kinds[key], slots=slots)
    values = rows.append_column("row", [list(range(len(rows)))]) if len(rows) else None
    preview: list[dict[str, object]] = public_records(fleet, rules.kind, variables, rows, values).to_pylist()
    return preview
