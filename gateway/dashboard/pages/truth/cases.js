// Reviewing cases, and the decisions that correct them.

import { list, request } from "../../api.js";
import { action, badge, card, csvButton, field, fill, form, h, hint, loading, select, table, when } from "../../dom.js";
import { counted, inZone, popup, trainLink } from "../data/parts.js";
import { CASE_KINDS, recordTable } from "./records.js";

const STEP = 15;
const DONE = { confirm: "Confirmed", redate: "Redated", dismiss: "Dismissed", add: "Added" };
const DECIDABLE = Object.entries(CASE_KINDS).slice(0, 2);

const noteInput = () => h("input", { name: "note", maxlength: 2000, size: 30 });
const dayInput = (value) =>
  h("input", { name: "day", type: "date", required: true, min: "1900-01-01", max: "2099-12-31", value });

const kindOf = (one) => [
  CASE_KINDS[one.kind],
  one.pending && [" ", badge("pending", "warn")],
  one.evidence.decisions.length > 0 && [" ", badge(DONE[one.evidence.decisions.at(-1).action].toLowerCase(), "good")],
];

function corrections(one, decide) {
  const note = noteInput();
  const send = (body) => decide({ ...body, case: one.id, note: note.value });
  const kind = select({ name: "kind" }, DECIDABLE, one.kind);
  return [
    h("h3", null, "Correct it"),
    h("div", { class: "fields" }, field("Note (optional)", note)),
    h(
      "div",
      { class: "corrections" },
      form(field("What it was", kind), "Confirm", (values) => send({ action: "confirm", ...values })),
      form(field("It happened on", dayInput(one.day)), "Redate", (values) => send({ action: "redate", ...values })),
      form([], "Dismiss", () => send({ action: "dismiss" })),
    ),
  ];
}

function addition(decide) {
  const fields = [
    field("Train", h("input", { name: "train", required: true, maxlength: 200, size: 12 })),
    field("Day", dayInput()),
    field("Kind", select({ name: "kind" }, DECIDABLE)),
    field("Note (optional)", noteInput()),
  ];
  return form(fields, "Add case", (values) => decide({ action: "add", ...values }));
}

function decisionTable(fleet, decisions, undo) {
  const columns = {
    Decision: (one) => [DONE[one.action], ["confirm", "add"].includes(one.action) && hint(CASE_KINDS[one.kind])],
    Train: (one) => trainLink(fleet, one.train),
    Day: (one) => [one.case_day !== one.day && [when(one.case_day), " → "], when(one.day)],
    Note: (one) => h("span", { class: "breakable" }, one.note),
    Made: (one) => [inZone(fleet, one.decided), ` by ${one.decided_by}`],
    ...(undo && { Undo: (one) => action("Undo", () => undo(one)) }),
  };
  return table(decisions, columns, { none: "No case has been corrected." });
}

/** `changed` is called after each decision. */
export function review({ fleet, type, where, canWrite }, query, changed) {
  const said = h("p", { class: "good", role: "status" });
  const onchange = () => cases.reload();
  const train = h("input", { type: "search", value: query.train, size: 12, maxlength: 200, list: "trains", onchange });
  const trains = h("datalist", { id: "trains" });
  const kind = select({ onchange }, [["", "All"], ...Object.entries(CASE_KINDS)], query.kind);
  const reload = () => Promise.all([cases.reload(), decisions.reload(), changed()]);

  /** A dialog whose `content(decide)` may make a decision. The focus then goes back to where it was, or next to it. */
  function ask(title, content) {
    const place = [...cases.querySelectorAll("td button")].indexOf(document.activeElement);
    const dialog = popup(title, content(decide));
    async function decide({ note, ...body }) {
      const made = await request("POST", `${where}/decisions`, { body: { ...body, note: note.trim() || null } });
      dialog.close();
      await reload();
      fill(said, `✓ ${DONE[made.action]} the case of ${made.train} on ${made.day}.`);
      if (place >= 0) (cases.querySelectorAll("td button")[place] ?? train).focus();
    }
  }

  const open = (one) =>
    ask(`${one.train} on ${one.day}`, (decide) => [
      h("p", null, h("strong", null, kindOf(one)), " ", one.evidence.explanation),
      one.pending && hint("The workshop orders do not reach far enough yet, so it may still become a failure."),
      one.evidence.records.length > 0 && recordTable(one.evidence.records, {}),
      one.evidence.decisions.length > 0 && decisionTable(fleet, one.evidence.decisions),
      canWrite && corrections(one, decide),
    ]);

  const columns = {
    Train: (one) => trainLink(fleet, one.train),
    Day: (one) => when(one.day),
    Kind: kindOf,
    Evidence: ({ evidence }) =>
      h("span", { class: "breakable" }, evidence.records.find((one) => one.text)?.text ?? evidence.explanation),
    Details: (one) =>
      h("button", { "aria-label": `Review ${one.train} on ${one.day}`, onclick: () => open(one) }, "Review"),
  };
  const cases = loading(async (box) => {
    const filter = { train: train.value.trim(), kind: kind.value };
    const isFiltered = filter.train || filter.kind;
    const found = (await list(`${where}/ground-truth`, filter)).sort((a, b) => b.day.localeCompare(a.day));
    const ids = [...new Set(found.map((one) => one.train))].sort();
    if (!isFiltered) fill(trains, ids.map((value) => h("option", { value })));
    // As many rows as before, so that a decision far down the list does not lose the place.
    const step = Math.max(STEP, box.querySelectorAll("tbody tr").length);
    return [
      found.length > 0 && hint(`${counted(found.length, "case")}, newest first.`),
      table(found, columns, { step, none: isFiltered ? "No case fits this filter." : "There is no case yet." }),
      found.length > 0 && csvButton(`${where}/ground-truth`, filter, `${fleet.name}-${type.name}-cases.csv`),
    ];
  });

  async function undo(decision) {
    await request("DELETE", `${where}/decisions/${decision.id}`);
    fill(said);
    await reload();
    decisions.focus();
  }
  const decisions = loading(async () => {
    const made = (await list(`${where}/decisions`)).sort((a, b) => b.id - a.id);
    return decisionTable(fleet, made, canWrite && undo);
  });
  decisions.tabIndex = -1;
  cases.className = decisions.className = "listing";

  const add = canWrite && h("button", { onclick: () => ask("A case that the records miss", addition) }, "Add a case…");
  const filters = h("div", { class: "fields" }, field("Only train", train), trains, field("Only kind", kind), add);
  return [card("Cases", filters, said, cases), card("Decisions", decisions)];
}
