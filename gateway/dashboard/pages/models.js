// A failure type's models: training one, how good it is, its versions, and the type's chronicles.

import { list, path } from "../api.js";
import { card, empty, field, fill, h, loading, select, to } from "../dom.js";
import { chronicles } from "./models/chronicles.js";
import { report } from "./models/report.js";
import { training } from "./models/training.js";
import { versions } from "./models/versions.js";

const remember = (query) => history.replaceState(null, "", to("models", query));

function noModel(fleet, type, canWrite) {
  const truth = h("a", { href: to("truth", { fleet, type }) }, "ground truth");
  const next = canWrite ? "Train one above" : "Someone with a key that may write can train one";
  return card("Verdict", empty(`There is no model yet. ${next}; it needs about 20 failures in the `, truth, "."));
}

function ofType(fleet, type, shownId, canWrite) {
  const box = loading(async () => {
    const models = await list(path("fleets", fleet, "models"), { failure_type: type });
    if (!models.length) return noModel(fleet, type, canWrite);
    const shown =
      models.find((one) => one.id === shownId) ??
      models.find((one) => one.active && one.task === "failure") ??
      models.find((one) => one.active) ??
      models[0];
    return [report(fleet, shown), versions(fleet, models, shown, canWrite, showAndFocus)];
  });
  function show(id) {
    shownId = id;
    // A training may end long after the user has gone to another page.
    if (!box.isConnected) return;
    remember({ fleet, type, model: id });
    return box.reload();
  }
  // The button that was pressed is gone after the reload, and the keyboard's focus with it.
  async function showAndFocus(id) {
    await show(id);
    box.tabIndex = -1;
    box.focus({ preventScroll: true });
    box.querySelector(".card")?.scrollIntoView({ block: "nearest" });
  }
  return [canWrite && training(fleet, type, show), box, chronicles(fleet, type, canWrite)];
}

export async function render({ fleet: { name: fleet }, query, canWrite }) {
  const title = h("h1", null, "Models");
  const types = (await list(path("fleets", fleet, "failure-types"))).map((one) => one.name);
  if (!types.length) {
    const data = h("a", { href: to("data", { fleet }) }, "Upload the fleet's files");
    const truth = h("a", { href: to("truth", { fleet }) }, "define a failure type");
    return [title, empty("A model learns from past failures of one type. ", data, ", then ", truth, ".")];
  }
  const type = types.includes(query.type) ? query.type : types[0];
  const body = h("div", { class: "models" }, ofType(fleet, type, Number(query.model), canWrite));
  const onchange = ({ target }) => {
    remember({ fleet, type: target.value });
    fill(body, ofType(fleet, target.value, null, canWrite));
  };
  return [title, h("div", { class: "chooser" }, field("Failure type", select({ onchange }, types, type))), body];
}
