// Every model of a failure type, with activating and deleting.

import { path, request } from "../../api.js";
import { action, badge, card, h, hint, table } from "../../dom.js";
import { purpose, verdictBadge } from "./report.js";

function caught({ evaluation }) {
  return evaluation.at_threshold ? `${evaluation.at_threshold.failures_caught} of ${evaluation.tested_failures}` : "–";
}

export function versions(fleet, models, shown, canWrite, show) {
  const activate = async ({ id }) => {
    await request("POST", path("fleets", fleet, "models", id, "activate"));
    await show(id);
  };
  const remove = async ({ id, active }) => {
    if (!confirm(`Delete model ${id}${active ? ", which is in use," : ""} with all its predictions?`)) return;
    await request("DELETE", path("fleets", fleet, "models", id));
    await show(id === shown.id ? null : shown.id);
  };
  const button = (label, work, model) =>
    action(label, () => work(model), { "aria-label": `${label} model ${model.id}` });
  const columns = {
    Model: (model) => (model === shown ? h("strong", null, `${model.id} (shown)`) : String(model.id)),
    Purpose: purpose,
    Method: (model) => model.method,
    "Data up to": (model) => h("time", null, model.data.last_day ?? "–"),
    Verdict: verdictBadge,
    "#Caught": caught,
    State: (model) => (model.active ? badge("In use", "good") : "Not in use"),
    Actions: (model) =>
      h(
        "div",
        { class: "row-actions" },
        model !== shown && button("Show", ({ id }) => show(id), model),
        canWrite && [!model.active && button("Activate", activate, model), button("Delete", remove, model)],
      ),
  };
  return card(
    "Versions",
    table(models, columns),
    canWrite && hint("One model is in use for each purpose. To roll back, activate an earlier one."),
  );
}
