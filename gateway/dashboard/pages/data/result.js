// What came of reading a file, or would.

import { list, path } from "../../api.js";
import { csvButton, h, hint, loading, number, table, when, words } from "../../dom.js";
import { counted, fold, notes, tallies } from "./parts.js";

const MOST_REJECTED = 500;
const TIMES = ["start", "end", "time", "workshop_start", "workshop_end"];
const NESTED = ["variables", "columns", "attributes"];

const cells = (row) =>
  Object.entries(row)
    .filter(([, cell]) => cell)
    .map(([name, cell]) => [h("span", { class: "cell" }, h("small", null, name), " ", cell), " "]);

function rejectedTable(rows) {
  const severalFiles = rows.some((one) => one.file !== rows[0].file);
  return table(rows, {
    ...(severalFiles && { File: (one) => one.file }),
    "#Line": (one) => number(one.line),
    Reason: (one) => one.reason,
    Row: (one) => cells(one.row),
  });
}

export function rejectedRows(fleet, upload) {
  const where = path("fleets", fleet.name, "uploads", upload, "rejected");
  return loading(async () => {
    const rows = await list(where, { limit: MOST_REJECTED });
    return [
      rejectedTable(rows),
      rows.about.next && hint(`These are the first ${MOST_REJECTED}. The CSV has them all.`),
      csvButton(where, {}, `${fleet.name}-rejected-${upload}.csv`),
    ];
  });
}

export function sample(records) {
  const rows = records.slice(0, 5);
  const columns = {};
  for (const [name, value] of rows.flatMap(Object.entries)) {
    if (NESTED.includes(name)) continue;
    if (value != null) columns[words(name)] = (row) => (TIMES.includes(name) ? when(row[name]) : `${row[name] ?? ""}`);
  }
  for (const group of NESTED) {
    // The space keeps a user's heading apart from the ones above, and from the mark for numbers.
    for (const name of rows.flatMap((row) => Object.keys(row[group] ?? {}))) {
      columns[` ${name}`] = (row) => `${row[group][name] ?? ""}`;
    }
  }
  return rows.length > 0 && [h("h3", null, "First rows"), h("div", { class: "sample" }, table(rows, columns))];
}

export function counts(result) {
  const isStored = result.upload != null;
  const read = [
    result.tables.length > 1 && `${result.tables.length === 100 ? "100 or more" : result.tables.length} files or sheets`,
    result.encoding && `Encoding ${result.encoding.toUpperCase().replaceAll("_", "-")}`,
    result.date_format && `Dates as ${result.date_format}`,
  ];
  const unknownTypes = Object.keys(result.order_types_not_understood).join(", ");
  const reasons = Object.entries(result.rejected_reasons);
  return [
    tallies({
      "Rows read": result.read,
      [isStored ? "Stored" : "To store"]: result.stored,
      "Of these, updates": result.updated || null,
      Duplicates: result.duplicates,
      Rejected: result.rejected,
    }),
    hint(read.filter(Boolean).join(" · ")),
    notes(result.notes),
    notes(unknownTypes ? [`These order types are not understood, and count as unknown: ${unknownTypes}`] : []),
    notes(reasons.map(([reason, rows]) => `${counted(rows, "row")} rejected: ${reason}`)),
    !isStored && result.rejected > 0 && fold("An example of each reason", rejectedTable(result.rejected_examples)),
    notes(result.skipped.length ? [`Files or sheets passed over: ${result.skipped.length}`] : []),
    result.skipped.length > 0 && fold("Why they are passed over", result.skipped.map((why) => h("p", null, why))),
  ];
}
