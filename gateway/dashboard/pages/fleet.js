// The planner's morning page.

import { list } from "../api.js";
import { badge, card, csvButton, empty, h, loading, table, to, when } from "../dom.js";
import { downloads } from "./fleet/downloads.js";
import { Facts } from "./fleet/facts.js";
import { heatMap } from "./fleet/heat-map.js";
import { noLogs, noRisks, ofScoringModels, trainLink } from "./fleet/pieces.js";
import { ranking } from "./fleet/ranking.js";

async function openAlerts(facts) {
  const query = { state: ["open", "acknowledged"] };
  const alerts = await list(facts.path("alerts"), query);
  const all = h("a", { href: to("alerts", { fleet: facts.fleet }) }, "Go to the alerts");
  if (!alerts.length) return empty("No alert is open. ", all, ".");
  const columns = {
    Train: (alert) => trainLink(facts, alert.train),
    Since: (alert) => [when(alert.opened), h("div", null, badge(alert.state, alert.state === "open" ? "bad" : ""))],
    What: (alert) => [alert.summary, h("div", { class: "hint" }, `${alert.rule} (${alert.source})`)],
  };
  return [
    table(alerts, columns, { step: 5 }),
    h("div", { class: "list-foot" }, csvButton(facts.path("alerts"), query, `${facts.fleet}-open-alerts.csv`), all),
  ];
}

async function morning(facts) {
  const [latest, lastDay] = await Promise.all([facts.latest().then(ofScoringModels), facts.lastDay()]);
  if (!lastDay) return noLogs(facts);
  const callIn = async () => [!latest.length && (await noRisks(facts)), await ranking(facts, latest)];
  return [
    h("p", { class: "lead" }, `${facts.fleet}, with data up to `, when(lastDay)),
    card("Whom to call in", loading(callIn)),
    h(
      "div",
      { class: "columns" },
      card("Open alerts", loading(() => openAlerts(facts))),
      card("Whose logs to download next", loading(() => downloads(facts))),
    ),
    latest.length > 0 && card("Risk by train and day", heatMap(facts, latest, lastDay)),
  ];
}

export function render({ fleet }) {
  const facts = new Facts(fleet.name);
  return [h("h1", null, "Fleet"), loading(() => morning(facts))];
}
