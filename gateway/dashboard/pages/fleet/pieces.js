// What the fleet's page and a train's page both show.

import { inert } from "../../charts.js";
import { badge, empty, h, percent, to, when } from "../../dom.js";
import { days } from "./days.js";

export const STATUSES = { in_workshop: "In the workshop", no_data: "No data", not_in_service: "Not in service" };

export const trainLink = ({ fleet }, train) =>
  h("a", { class: "train-id", href: to("train", { fleet, train }) }, train);
export const pageLink = ({ fleet }, page, text) => h("a", { href: to(page, { fleet }) }, text);
export const noLogs = (facts) =>
  empty("This fleet has no logs yet. ", pageLink(facts, "data", "Upload its files"), ".");

export async function noRisks(facts) {
  if ((await facts.latest()).length) {
    return empty("No model can give a risk yet. ", pageLink(facts, "models", "See what it lacks"), ".");
  }
  return (await facts.types()).length
    ? empty("There are no risks yet. ", pageLink(facts, "models", "Train a model"), ".")
    : empty("There are no risks yet. First ", pageLink(facts, "truth", "say what counts as a failure"), ".");
}

export const modelName = (one) =>
  `${one.failure_type}, next ${one.horizon_days === 1 ? "day" : days(one.horizon_days)}`;
export const pastRateOnly = (prediction) => prediction.verdict !== "useful";

/** Without the models that have no risk for any train, as one that met no failure has not. */
export function ofScoringModels(predictions) {
  const scoring = new Set(predictions.filter((one) => one.risk != null).map((one) => one.model));
  return predictions.filter((one) => scoring.has(one.model));
}

/** Never 0%, which would read as a promise. */
export const chance = (risk) => (risk != null && risk < 0.001 ? "<0.1%" : percent(risk));

/** A prediction's risk, with all that qualifies it. */
export function riskOf(prediction) {
  const { risk, alert, stale, status, day } = prediction;
  // A model that met no failure says `no_data` of trains that have data too.
  const unlearned = status === "no_data" && prediction.verdict === "too_few_failures";
  if (risk == null) return badge(unlearned ? "Too little data" : (STATUSES[status] ?? "Not known"), "warn");
  return [
    stale ? [badge("Out of date", "warn"), ` was ${chance(risk)} on `, when(day)] : h("strong", null, chance(risk)),
    alert && [" ", badge(stale ? "▲ Was an alert" : "▲ Alert", "bad")],
    pastRateOnly(prediction) && [" ", badge("Past rate only")],
  ];
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

/** A chart neither wraps nor clips a label. */
export function shortLabel(text, most) {
  const letters = [...text];
  return inert(letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text);
}

export const hoverText = (...lines) => lines.filter(Boolean).map((line) => shortLabel(line, 70)).join("<br>");
