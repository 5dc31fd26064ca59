// Why a train's risk was what it was, on its latest day or a chosen one.

import { list } from "../../api.js";
import { empty, field, h, hint, loading, when } from "../../dom.js";
import { dayInput } from "../fleet/days.js";
import { modelName, pastRateOnly, riskOf } from "../fleet/pieces.js";

function explained(prediction) {
  const { risk, day, reasons, in_sample } = prediction;
  const none = pastRateOnly(prediction)
    ? "The model has not proved that it can foresee failures."
    : "Nothing stands out.";
  return h(
    "div",
    null,
    h("h3", null, modelName(prediction)),
    h("p", null, riskOf(prediction), !prediction.stale && [" on ", when(day)]),
    reasons.length ? h("ul", null, reasons.map((one) => h("li", null, one.text))) : risk != null && hint(none),
    risk == null && hint("The risk is not known. That does not mean that the train was healthy."),
    risk != null && in_sample && hint("The model learned from this day, so this risk was not a real forecast."),
  );
}

/** `choose(day)` shows that day, and `choose("")` the latest. */
export function reasons(facts, latest, lastDay) {
  const input = dayInput({ max: lastDay, onchange: () => input.validity.valid && box.reload() });
  const box = loading(async () => {
    const query = { train: facts.train, from: input.value, to: input.value };
    const shown = input.value && input.validity.valid ? await list(facts.path("predictions"), query) : latest;
    if (!shown.length) return empty("This train has no data as early as that.");
    return h("div", { class: "columns reasons" }, [...shown].sort((a, b) => a.model - b.model).map(explained));
  });
  box.setAttribute("aria-live", "polite");
  const choose = (day) => {
    input.value = day > lastDay ? lastDay : day;
    box.reload();
  };
  const back = h("button", { type: "button", onclick: () => choose("") }, "Latest day");
  return { choose, nodes: [h("div", { class: "fields" }, field("Day", input), back), box] };
}
