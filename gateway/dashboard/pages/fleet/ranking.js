// Whom to call in: one row a train.

import { list } from "../../api.js";
import { badge, csvButton, h, hint, percent, table, when } from "../../dom.js";
import { addDays } from "./days.js";
import { STATUSES, groupBy, modelName, pastRateOnly, riskOf, trainLink } from "./pieces.js";

const byTrain = (items) => groupBy(items, (one) => one.train);
const isAlert = (prediction) => Boolean(prediction?.alert && !prediction.stale);
const byUrgency = (a, b) => a.stale - b.stale || isAlert(b) - isAlert(a) || (b.risk ?? -1) - (a.risk ?? -1);
const byRank = (a, b) =>
  isAlert(b.worst) - isAlert(a.worst) ||
  Boolean(b.forecasts.length) - Boolean(a.forecasts.length) ||
  (b.worst?.risk ?? -1) - (a.worst?.risk ?? -1);

async function rowsOf(facts, predictions) {
  const lastDay = await facts.lastDay();
  const latest = byTrain(predictions);
  const [today, standing, alerts, orders] = await Promise.all([
    list(facts.path("predictions"), { from: lastDay, to: lastDay }).then(byTrain),
    list(facts.path("forecasts")),
    list(facts.path("alerts"), { state: ["open", "acknowledged"], source: "chronicle" }).then(byTrain),
    list(facts.path("workshop-orders"), { from: addDays(lastDay, 1) }),
  ]);
  // A forecast stands until it runs out, but a repair or a person may have dealt with it.
  const isOpen = (forecast) => alerts.get(forecast.train)?.some((alert) => alert.rule === forecast.failure_type);
  const forecasts = byTrain(standing.filter(isOpen));
  const visits = byTrain(orders.filter((one) => one.type === "scheduled" && one.start.slice(0, 10) > lastDay));
  const rows = [...new Set([...latest.keys(), ...forecasts.keys()])].map((train) => {
    const [worst, ...others] = (latest.get(train) ?? []).sort(byUrgency);
    const status = today.get(train)?.find((one) => one.model === worst?.model)?.status;
    return { train, worst, others, status, forecasts: forecasts.get(train) ?? [], visit: visits.get(train)?.[0] };
  });
  return rows.sort(byRank);
}

function risks({ worst, others }) {
  if (!worst) return badge("No risk yet");
  const age = !worst.stale && worst.data_age_days > 0 && [" from ", when(worst.day)];
  return [
    h("div", null, riskOf(worst)),
    h("div", { class: "hint" }, modelName(worst), age),
    worst.risk != null && others.map((one) => h("div", { class: "hint" }, `${modelName(one)}: `, riskOf(one))),
  ];
}

function why({ worst, forecasts }) {
  const newest = [...groupBy(forecasts, (one) => one.failure_type).values()].map(([latest]) => latest);
  const forecast = (one) => [
    badge("◆ Forecast", "warn"),
    [` ${one.failure_type} failure from `, when(one.earliest), " to ", when(one.latest)],
    one.precision != null && ` (right ${percent(one.precision)} of the time)`,
  ];
  const reasons = worst?.stale ? [] : (worst?.reasons ?? []).slice(0, 2).map((one) => one.text);
  return [
    newest.map((one) => h("div", null, forecast(one))),
    reasons.length > 0 && h("ul", null, reasons.map((text) => h("li", null, text))),
  ];
}

export async function ranking(facts, predictions) {
  const rows = await rowsOf(facts, predictions);
  if (!rows.length) return null;
  const known = rows.filter((row) => !row.worst?.stale);
  const unknown = rows.filter((row) => row.worst?.stale);
  const columns = {
    Train: ({ train, status, worst }) => [
      trainLink(facts, train),
      worst?.risk != null && STATUSES[status] && h("div", { class: "hint" }, `${STATUSES[status]} now`),
    ],
    "Risk of failure": risks,
    Why: why,
    "Next visit": ({ visit }) => (visit ? when(visit.start) : h("span", { class: "hint" }, "None planned")),
  };
  const unproven = predictions.some(pastRateOnly);
  const scoring = new Set(predictions.map(modelName));
  const idle = [...new Set((await facts.latest()).map(modelName))].filter((name) => !scoring.has(name));
  return h(
    "div",
    { class: "ranking" },
    hint(
      "Alerts first, then forecasts from known patterns of events, then by risk.",
      unproven && " “Past rate only”: the model has not proved that it can foresee failures.",
      idle.length > 0 && ` Left out, as its model gives no risk yet: ${idle.join("; ")}.`,
    ),
    table(known, columns, { step: 8, none: "No train has a current risk." }),
    unknown.length > 0 && [
      h("h3", null, `Risk not known (${unknown.length})`),
      hint("These trains have no recent data. That does not mean that they are healthy."),
      table(unknown, columns, { step: unknown.length }),
    ],
    h("div", { class: "list-foot" }, csvButton(facts.path("predictions"), {}, `${facts.fleet}-risks.csv`)),
  );
}
