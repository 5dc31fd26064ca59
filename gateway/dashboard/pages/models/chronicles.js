// A failure type's chronicles: mining them, and switching each on or off.

import { list, path, request } from "../../api.js";
import { action, card, failure, fill, h, hint, loading, percent, table } from "../../dom.js";

function toggle(where, { id, enabled }) {
  const outcome = h("div");
  const onchange = async ({ target }) => {
    const wanted = target.checked;
    fill(outcome);
    try {
      await request("PATCH", where + path(id), { body: { enabled: wanted } });
    } catch (error) {
      target.checked = !wanted;
      fill(outcome, failure(error));
    }
  };
  return [h("input", { type: "checkbox", checked: enabled, "aria-label": `Chronicle ${id} is on`, onchange }), outcome];
}

function pattern({ text, descriptions, origin, predictive }) {
  const remarks = Object.entries(descriptions).map(([code, description]) => `${code}: ${description}`);
  if (origin === "written") remarks.push("Written, and tested on all of the history");
  else if (!predictive) remarks.push("Not proved on later data");
  return [text, h("div", { class: "hint" }, remarks.join(" · "))];
}

export function chronicles(fleet, type, canWrite) {
  const where = path("fleets", fleet, "failure-types", type, "chronicles");
  const box = loading(async () => {
    const found = await list(where);
    const columns = {
      On: (one) => (canWrite ? toggle(where, one) : one.enabled ? "On" : "Off"),
      Pattern: pattern,
      "#Forecasts right": ({ precision, evaluation }) => [
        percent(precision),
        precision != null && evaluation && ` (${evaluation.right} of ${evaluation.forecasts})`,
      ],
      "#Failures foreseen": (one) => percent(one.evaluation?.recall),
    };
    const none = found.about.notes.join(" ") || "There are none yet. Mining needs about 20 failures.";
    return [table(found, columns, { step: 5, none }), found.length > 0 && found.about.notes.map((note) => hint(note))];
  });
  const mine = async (follow) => {
    await follow(await request("POST", where, { body: {} }));
    await box.reload();
    return "Mining has finished.";
  };
  return card(
    "Chronicles",
    hint("Timed patterns of events that say when a failure will come. Those that are on raise alerts."),
    box,
    canWrite && action("Mine chronicles", mine),
  );
}
