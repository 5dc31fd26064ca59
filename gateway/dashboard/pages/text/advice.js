// For a driver's call: how likely the workshop is to find nothing.

import { get, list, path, request } from "../../api.js";
import { badge, empty, field, form, h, hint, loading, percent, select, table, to } from "../../dom.js";

function reasons(title, some) {
  const items = some.map((one) => h("li", null, one.text));
  return h("div", null, h("h3", null, title), items.length ? h("ul", null, items) : hint("Nothing."));
}

function verdict(fleet, type, answer) {
  const { no_fault_probability: chance, message, model } = answer;
  if (chance == null) {
    const train = h("a", { href: to("models", { fleet, type }) }, "Train one for layover advice");
    const cause = message.replace(/^It cannot tell[.:] (.)/, (_, first) => first.toUpperCase());
    const why = model == null ? ["This failure type has no model for it. ", train, "."] : cause;
    return [h("p", { class: "answer" }, h("strong", null, "It cannot tell")), h("p", null, why)];
  }
  const share = chance > 0.99 ? "Over 99%" : chance < 0.01 ? "Under 1%" : percent(chance);
  return [
    h("p", { class: "answer" }, h("strong", null, share), " chance that the workshop finds nothing"),
    h("p", null, message),
    h(
      "div",
      { class: "columns" },
      reasons("Speaks for no fault", answer.reasons.filter((one) => one.contribution > 0)),
      reasons("Speaks for a real fault", answer.reasons.filter((one) => one.contribution < 0)),
    ),
  ];
}

function similarCalls(fleet, { similar, base_rate: baseRate }) {
  const columns = {
    Day: (one) => h("time", null, one.day),
    Train: ({ train }) => h("a", { href: to("train", { fleet, train }), class: "past-train" }, train),
    Report: (one) => one.text ?? "–",
    Outcome: (one) => (one.outcome === "failure" ? badge("Real fault", "bad") : badge("Nothing found")),
    "The workshop wrote": (one) => one.finding ?? "–",
  };
  return [
    h("h3", null, "Similar past calls"),
    table(similar, columns, { none: "No similar call was settled before this one." }),
    baseRate != null && hint(`Of all earlier calls, the workshop found nothing in ${percent(baseRate)}.`),
  ];
}

async function asking(fleet, chosenType) {
  const [types, { coverage, trains }] = await Promise.all([
    list(path("fleets", fleet, "failure-types")),
    get(path("fleets", fleet, "quality")),
  ]);
  if (!types.length) {
    const data = h("a", { href: to("data", { fleet }) }, "Upload reports and workshop orders");
    const truth = h("a", { href: to("truth", { fleet }) }, "define a failure type");
    return empty("Advice comes from past calls. ", data, ", then ", truth, ".");
  }
  // Orders may be planned for the future, so they do not tell the fleet's last day.
  const recorded = coverage.filter((one) => ["logs", "telemetry"].includes(one.kind) && one.last_day);
  const lastDay = recorded.map((one) => one.last_day).sort().at(-1);
  const fields = [
    field("Failure type", select({ name: "type" }, types.map((one) => one.name), chosenType)),
    field("Train", h("input", { name: "train", list: "trains", required: true, maxlength: 200, size: 12 })),
    h("datalist", { id: "trains" }, trains.map((one) => h("option", { value: one.train }))),
    field("Day", h("input", { name: "day", type: "date", required: true, value: lastDay })),
    field("Time (optional)", h("input", { name: "time", type: "time" })),
    field("What the driver says", h("textarea", { name: "text", rows: 2, maxlength: 10000 })),
  ];
  return form(fields, "Give advice", async ({ type, train, day, time, text }) => {
    const body = { train, time: time ? `${day}T${time}` : day, text: text || null };
    const answer = await request("POST", path("fleets", fleet, "failure-types", type, "layover-advice"), { body });
    return [verdict(fleet, type, answer), similarCalls(fleet, answer)];
  });
}

export function advice(fleet, type) {
  if (fleet) return loading(() => asking(fleet, type));
  return empty("There is no fleet yet. ", h("a", { href: to("data") }, "Make one and upload its files"), ".");
}
