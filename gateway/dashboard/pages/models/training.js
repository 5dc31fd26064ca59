// The form that trains a model.

import { path, request } from "../../api.js";
import { card, field, form, h, select, to } from "../../dom.js";

const TASKS = [["failure", "Predicting failures"], ["layover", "Layover advice"]];
const METHODS = [
  ["auto", "Automatic"],
  ["logistic", "Logistic regression"],
  ["boosted", "Boosted trees"],
  ["forest", "Random forest"],
];

function nextStep(fleet, type, task, { model, active }) {
  if (!active) return `Model ${model} is trained. The earlier one stays in use until you activate this one below.`;
  const link =
    task === "layover"
      ? h("a", { href: to("text", { fleet, type }) }, "Ask for advice")
      : h("a", { href: to("fleet", { fleet }) }, "See the predictions");
  return [`Model ${model} is trained and in use. `, link];
}

export function training(fleet, type, show) {
  const amount = (attributes) => h("input", { type: "number", required: true, ...attributes });
  const failureOnly = [
    field("Days ahead", amount({ name: "days", value: 7, min: 1, max: 180 })),
    field("Method", select({ name: "method" }, METHODS)),
    field("False alarms per train and year", amount({ name: "budget", value: 1, min: 0.01, max: 365, step: "any" })),
  ];
  const onchange = ({ target }) => {
    for (const one of failureOnly) one.hidden = one.control.disabled = target.value === "layover";
  };
  const submit = async ({ task, days, method, budget }, follow) => {
    const alerting = { false_alarms_per_train_year: Number(budget) };
    const settings = task === "failure" && { horizon_days: Number(days), method, alerting };
    const body = { failure_type: type, task, ...settings };
    const trained = await follow(await request("POST", path("fleets", fleet, "models"), { body }));
    await show(trained.model);
    return h("p", null, nextStep(fleet, type, task, trained));
  };
  const fields = [field("Purpose", select({ name: "task", onchange }, TASKS)), failureOnly];
  return card("Train a model", form(fields, "Train model", submit));
}
