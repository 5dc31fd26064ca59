// One train's page, or the choice of one.

import { card, empty, field, fill, h, loading, to } from "../dom.js";
import { Facts } from "./fleet/facts.js";
import { noLogs, pageLink, trainLink } from "./fleet/pieces.js";
import { chronicles } from "./train/chronicles.js";
import { history } from "./train/history.js";
import { reasons } from "./train/reasons.js";
import { monitors, sensors } from "./train/sensors.js";

async function chooser(facts) {
  const trains = await facts.trains();
  if (!trains.length) return noLogs(facts);
  const links = h("ul", { class: "train-list" });
  const search = h("input", { type: "search", oninput: () => show() });
  const found = () => trains.filter((train) => train.toLowerCase().includes(search.value.trim().toLowerCase()));
  const show = () => {
    const items = found().map((train) => h("li", null, trainLink(facts, train)));
    return fill(links, items.length ? items : h("li", { class: "hint" }, "No train has such an id."));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const train = found().find((one) => one === search.value.trim()) ?? found()[0];
    if (train) location.hash = to("train", { fleet: facts.fleet, train });
  };
  return card("Choose a train", h("form", { class: "fields", onsubmit }, field("Find a train", search)), show());
}

async function trainPage(facts, sensor) {
  const latest = await facts.latest();
  if (!latest.length && !(await facts.trains()).includes(facts.train)) {
    return empty("This fleet has no such train. ", pageLink(facts, "train", "Choose another"), ".");
  }
  const why = latest.length > 0 && reasons(facts, latest, await facts.lastDay());
  return [
    h("p", { class: "lead" }, pageLink(facts, "train", "Choose another train")),
    card("Risk and history", loading(() => history(facts, why.choose))),
    why && card("Reasons", why.nodes),
    card("Matched patterns (chronicles)", loading(() => chronicles(facts))),
    card("Sensors", loading(() => sensors(facts, sensor))),
    card("Monitors", loading(() => monitors(facts))),
  ];
}

export function render({ fleet, query }) {
  const facts = new Facts(fleet.name, query.train);
  if (!query.train) return [h("h1", null, "Train"), loading(() => chooser(facts))];
  return [h("h1", null, `Train ${query.train}`), loading(() => trainPage(facts, query.sensor))];
}
