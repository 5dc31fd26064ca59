// What counts as a failure, and the cases that follow from it.

import { list, path, request } from "../api.js";
import { action, card, empty, h, hint, loading, to } from "../dom.js";
import { checkedName, fold } from "./data/parts.js";
import { review } from "./truth/cases.js";
import { described, editor } from "./truth/definition.js";
import { summary } from "./truth/summary.js";

const typesOf = (fleet) => list(path("fleets", fleet.name, "failure-types"));

function tabs(fleet, types, current, canWrite) {
  const tab = (text, query, isCurrent) =>
    h("a", { href: to("truth", { fleet: fleet.name, ...query }), "aria-current": isCurrent && "true" }, text);
  return h(
    "div",
    { class: "type-tabs", role: "group", "aria-label": "Failure types" },
    types.map((type) => tab(type.name, { type: type.name }, type === current)),
    canWrite && tab("+ New failure type", { new: 1 }, !current),
  );
}

/** Shows the page anew, even where that is at the present address. */
function go(fleet, type) {
  const before = location.hash;
  location.hash = to("truth", { fleet: fleet.name, type });
  if (location.hash === before) dispatchEvent(new HashChangeEvent("hashchange"));
}

async function save(fleet, name, definition) {
  await request("PUT", path("fleets", fleet.name, "failure-types", name), { body: definition });
  go(fleet, name);
}

function newType(fleet) {
  const make = async (definition, name) =>
    save(fleet, checkedName(name, await typesOf(fleet), "failure type"), definition);
  const purpose = hint("A failure type says which records are about one fault. A model learns from its cases.");
  return card("New failure type", purpose, editor(fleet, null, make));
}

function definition(fleet, type, canWrite) {
  if (!canWrite) return card("Definition", described(type));
  const remove = async (follow) => {
    if (!confirm(`Delete “${type.name}”, with its decisions, its models and their predictions?`)) return;
    await follow(await request("DELETE", path("fleets", fleet.name, "failure-types", type.name)));
    go(fleet);
  };
  const change = fold("Change or delete");
  // The preview is only worked out for those who open it.
  const open = () =>
    change.append(
      editor(fleet, type, (changed) => save(fleet, type.name, changed)),
      action("Delete failure type", remove, { class: "bad" }),
    );
  change.addEventListener("toggle", open, { once: true });
  return card("Definition", described(type), change);
}

export async function render({ fleet, query, canWrite }) {
  const title = h("h1", null, "Ground truth");
  const types = await typesOf(fleet);
  if (!types.length) return [title, canWrite ? newType(fleet) : empty("This fleet has no failure type yet.")];
  if (query.new && canWrite) return [title, tabs(fleet, types, null, canWrite), newType(fleet)];
  const type = query.type ? types.find((one) => one.name === query.type) : types[0];
  const top = [title, tabs(fleet, types, type ?? {}, canWrite)];
  if (!type) return [top, empty(`This fleet has no failure type “${query.type}”.`)];
  const where = path("fleets", fleet.name, "failure-types", type.name);
  const figures = loading(() => summary(fleet, where));
  const next = h("a", { href: to("models", { fleet: fleet.name, type: type.name }) }, "Next: train a model");
  return [
    top,
    definition(fleet, type, canWrite),
    card("Summary", figures, h("p", null, next)),
    review({ fleet, type, where, canWrite }, query, figures.reload),
  ];
}
