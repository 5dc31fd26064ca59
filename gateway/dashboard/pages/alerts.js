// The fleet's alerts: deal with the open ones, and see what came of the others.

import { list, path, request } from "../api.js";
import { action, badge, card, csvButton, field, fill, form, h, hint, loading } from "../dom.js";
import { number, select, table, to, when, words } from "../dom.js";

const STATES = { open: ["open", "acknowledged"], closed: ["closed"], all: [] };
const OUTCOMES = ["fault_found", "nothing_found", "ignored"];
const TONES = { open: "bad", acknowledged: "warn" };
const CLOSED_BY = {
  repair: "by a repair",
  failure: "by the failure",
  condition: "the condition ended",
  withdrawn: "withdrawn: the records or the rule changed",
};
const MOST = 1000;

function state(alert) {
  const how = CLOSED_BY[alert.closed_by] ?? (alert.handled_by && `by ${alert.handled_by}`);
  const outcome = alert.prevented ? "failure prevented" : alert.outcome && words(alert.outcome);
  return [
    badge(alert.state, TONES[alert.state]),
    hint([outcome, how].filter(Boolean).join(", ")),
    alert.note && hint(`“${alert.note}”`),
  ];
}

function controls(where, alert, changed) {
  const send = (what, body) => request("POST", where + path(alert.id, what), { body }).then(changed);
  const label = alert.state === "closed" ? "Record outcome" : "Close";
  const box = h("div", { class: "fields" });
  const offer = () =>
    fill(
      box,
      alert.state === "open" && action("Acknowledge", () => send("acknowledge", {})),
      h("button", { type: "button", onclick: ask }, `${label}…`),
    );
  function ask() {
    const outcomes = [["", "choose…"], ...OUTCOMES.map((one) => [one, words(one)])];
    const outcome = select({ name: "outcome", required: true }, outcomes, alert.outcome);
    const fields = [field("Outcome", outcome), field("Note", h("input", { name: "note", maxlength: 2000 }))];
    const cancel = h("button", { type: "button", onclick: () => offer().lastChild.focus() }, "Cancel");
    fill(box, form(fields, "Save", (values) => send("close", { ...values, note: values.note || null })), cancel);
    outcome.focus();
  }
  return offer();
}

export function render({ fleet, query, canWrite }) {
  const where = path("fleets", fleet.name, "alerts");
  const shown = Object.hasOwn(STATES, query.state) ? query.state : "open";
  const filters = { state: STATES[shown], source: query.source, train: query.train };
  const outcomes = loading(async () =>
    table(await list(`${where}/outcomes`), {
      Source: (row) => row.source,
      "#Alerts": (row) => number(row.alerts),
      "#Open": (row) => number(row.open),
      "#Fault found": (row) => number(row.fault_found),
      "#Of those, prevented": (row) => number(row.prevented),
      "#Nothing found": (row) => number(row.nothing_found),
      "#Ignored": (row) => number(row.ignored),
      "#No outcome": (row) => number(row.no_outcome),
    }),
  );
  const alerts = loading(async (box) => {
    const changed = async () => {
      await Promise.all([box.reload(), outcomes.reload()]);
      box.focus();
    };
    const rows = await list(where, { ...filters, limit: MOST });
    const columns = {
      Train: ({ train, source, variables }) => {
        const sensor = source === "monitor" ? variables[0] : null;
        return h("a", { href: to("train", { fleet: fleet.name, train, sensor }), class: "id" }, train);
      },
      Opened: (alert) => when(alert.opened),
      What: (alert) => [alert.summary, hint(`Alert ${alert.id}: ${alert.rule} (${alert.source})`)],
      State: state,
      ...(canWrite && { Action: (alert) => controls(where, alert, changed) }),
    };
    return [
      table(rows, columns, { step: 25, none: `No ${shown === "all" ? "" : `${shown} `}alerts.` }),
      rows.about.next && hint(`These are the latest ${number(MOST)}. The CSV has all.`),
    ];
  });
  alerts.tabIndex = -1;
  const filter = [
    field("State", select({ name: "state" }, [["open", "not closed"], "closed", "all"], shown)),
    field("Source", select({ name: "source" }, [["", "any"], "model", "chronicle", "monitor"], query.source)),
    field("Train", h("input", { name: "train", value: query.train, size: 12 })),
  ];
  const apply = async (values) => void (location.hash = to("alerts", { fleet: fleet.name, ...values }));
  return [
    h("h1", null, "Alerts"),
    card("The latest first", form(filter, "Show", apply), alerts, csvButton(where, filters, "alerts.csv")),
    card("What came of them", outcomes, hint("With those that Railcast found in the history.")),
  ];
}
