// A failure type's definition, and what it would match.

import { path, request } from "../../api.js";
import { field, form, h, hint, loading, number, table, when } from "../../dom.js";
import { fold, notes, tallies, trainLink } from "../data/parts.js";
import { CASE_KINDS, SOURCES, recordTable } from "./records.js";

const PAUSE_MS = 300;
const MOST_LISTED = 50;
const LISTS = {
  keywords: ["Keywords", "in reports and orders"],
  components: ["Components", "as the records name them"],
  codes: ["Codes", "each is a failure; EU* is a pattern"],
  exclude_keywords: ["Leave out keywords"],
  exclude_codes: ["Leave out codes"],
  no_fault_codes: ["No-fault codes", "each is an unnecessary layover"],
};

const joined = (values) => [values ?? []].flat().join(", ");
const split = (text) => text.split(/[,，、]/).map((word) => word.trim()).filter(Boolean);

export function described(type) {
  const parts = [
    ...Object.entries(LISTS).map(([name, [label]]) => [label, joined(type[name])]),
    ["Classifier", type.classifier && `${type.classifier.name} (${joined(type.classifier.labels)})`],
    ...Object.entries(type.where).map(([column, values]) => [`Only where ${column} is`, joined(values)]),
  ].filter(([, text]) => text);
  const takesAll = !(type.keywords.length || type.components.length || type.codes.length || type.classifier);
  return [
    takesAll && h("p", null, "Every report, order and confirmed failure."),
    parts.map(([label, text]) => h("p", null, h("strong", null, `${label}: `), text)),
  ];
}

function preview(fleet, found) {
  const records = (rows) => recordTable(rows, { fleet, step: 5 });
  const pairs = (rows) =>
    table(rows, {
      Train: (pair) => trainLink(fleet, pair.report.train),
      Report: ({ report }) => [when(report.day), " ", report.text],
      Order: ({ order }) => [when(order.day), " ", order.text],
      "#Days apart": (pair) => number(pair.gap_days),
    });
  const more = (title, rows, show) =>
    rows.length > 0 && fold(`${title} (${rows.length}${rows.length < MOST_LISTED ? "" : " or more"})`, show(rows));
  const matched = Object.entries(found.matched).map(([source, count]) => [`${SOURCES[source]}s`, count]);
  const cases = Object.entries(CASE_KINDS).map(([kind, name]) => [`${name}s`, found.cases[kind] ?? 0]);
  return [
    notes(found.notes),
    found.matches.length > 0 && [
      h("h3", null, "Records that match"),
      tallies(Object.fromEntries(matched)),
      hint(Object.entries(found.matched_by).map(([rule, count]) => `${rule}: ${number(count)}`).join(" · ")),
      h("h3", null, "Cases that follow"),
      tallies(Object.fromEntries(cases)),
      h("h3", null, "Examples"),
      records(found.matches),
    ],
    more("Near misses", found.near_misses, records),
    more("Texts that say nothing was wrong", found.negated, records),
    more("Repairs just too late to pair with a report", found.just_outside_window, pairs),
  ];
}

/** `type` is null for a new one. `save(definition, name)` stores it. */
export function editor(fleet, type, save) {
  const { name, ...stored } = type ?? {};
  const inputs = Object.entries(LISTS).map(([key, [, placeholder]]) => [
    key,
    h("input", { value: joined(stored[key]), placeholder, oninput }),
  ]);
  // A list that was not touched stays as stored, since one of its words may hold a comma.
  const typed = () => inputs.filter(([, input]) => input.value !== input.defaultValue);
  const definition = () => ({ ...stored, ...Object.fromEntries(typed().map(([key, one]) => [key, split(one.value)])) });
  const where = path("fleets", fleet.name, "failure-types", name ?? "not saved yet", "preview");
  const shown = loading(async () => preview(fleet, await request("POST", where, { body: definition() })));
  let timer;
  function oninput() {
    shown.setAttribute("aria-busy", "true");
    clearTimeout(timer);
    timer = setTimeout(shown.reload, PAUSE_MS);
  }
  const fields = [
    !type && field("Name", h("input", { name: "name", required: true, maxlength: 100 })),
    inputs.map(([key, input]) => field(LISTS[key][0], input)),
    hint("Put commas between several. With no keyword, component or code, every report and order counts."),
  ];
  return h(
    "div",
    { class: "type-editor" },
    form(fields, "Save failure type", (values) => save(definition(), values.name)),
    h("section", { "aria-label": "Preview" }, shown),
  );
}
