// The pieces that pages are made of. Text only ever becomes a text node, so markup in a record stays text.

import { download, finished, queryOf } from "./api.js";

/** h("a", { href, onclick }, "text", node, [more]). Children that are null or false are left out. */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** The address of a page: to("train", { fleet, train }). */
export const to = (page, query) => `#/${page}${queryOf(query)}`;

export const empty = (...children) => h("p", { class: "empty" }, children);
export const hint = (...children) => h("p", { class: "hint" }, children);
export const failure = (error) => h("p", { class: "failure", role: "alert" }, `⚠ ${error.message}`);
/** `tone` is "bad", "warn", "good" or none. The words must say it too. */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);
export const card = (title, ...children) => h("section", { class: "card" }, h("h2", null, title), children);

/** A box that says "Loading", and then shows what `load` gives or why it failed. `box.reload()` loads it anew. */
export function loading(load) {
  const box = h("div", null, h("p", { class: "loading", role: "status" }, "Loading…"));
  let latest = 0;
  box.reload = async () => {
    const turn = ++latest;
    box.setAttribute("aria-busy", "true");
    const content = await Promise.resolve()
      .then(() => load(box))
      .catch((error) => [failure(error), h("button", { type: "button", onclick: box.reload }, "Try again")]);
    if (turn !== latest) return;
    fill(box, content).removeAttribute("aria-busy");
  };
  box.reload();
  return box;
}

/** Runs `work` once at a time, with its failure or what it returns shown in `outcome`. */
async function run(control, outcome, work) {
  if (control.ariaDisabled) return;
  // Not `disabled`, which would throw the keyboard's focus away.
  control.ariaDisabled = "true";
  fill(outcome);
  const follow = (job) =>
    finished(job, ({ progress, step, state }) =>
      fill(outcome, h("progress", { value: progress, "aria-label": "Progress" }), ` ${step ?? state}`),
    );
  fill(outcome, await work(follow).catch(failure));
  control.ariaDisabled = null;
}

/** `work(follow)` is async; `await follow(job)` shows a job's progress and gives its result. */
export function action(label, work, attributes = {}) {
  const outcome = h("span", { role: "status" });
  const button = h("button", { type: "button", onclick: () => run(button, outcome, work), ...attributes }, label);
  return h("span", { class: "action" }, button, outcome);
}

/** Like `action`, with `work(values, follow)`, where `values` holds the fields by their names. */
export function form(fields, label, work) {
  const outcome = h("div", { role: "status" });
  const button = h("button", { class: "primary" }, label);
  const onsubmit = (event) => {
    event.preventDefault();
    run(button, outcome, (follow) => work(Object.fromEntries(new FormData(event.target)), follow));
  };
  return h("form", { onsubmit }, h("div", { class: "fields" }, fields, button), outcome);
}

export const field = (label, control) => h("label", { class: "field" }, h("span", null, label), control);

/** Each option is a value, or [value, text]. */
export function select(attributes, options, chosen) {
  const pairs = options.map((one) => (Array.isArray(one) ? one : [one, one]));
  return h("select", attributes, pairs.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

export const csvButton = (where, query, filename) => action("Download CSV", () => download(where, query, filename));

/** `columns` maps a heading to a row's cell; a heading that begins with # holds numbers. Rows come `step` at a time. */
export function table(rows, columns, { step = 15, none = "Nothing to list." } = {}) {
  if (!rows.length) return empty(none);
  const names = Object.keys(columns);
  const kind = (name) => (name.startsWith("#") ? "number" : null);
  const line = (row) => h("tr", null, names.map((name) => h("td", { class: kind(name) }, columns[name](row))));
  const head = h("tr", null, names.map((name) => h("th", { scope: "col", class: kind(name) }, name.replace(/^#/, ""))));
  const body = h("tbody");
  const more = h("button", { type: "button", onclick: () => extend(4 * step) });
  function extend(count) {
    body.append(...rows.slice(body.rows.length, body.rows.length + count).map(line));
    more.textContent = `Show more (${number(rows.length - body.rows.length)} left)`;
    more.hidden = body.rows.length === rows.length;
  }
  extend(step);
  return h("div", null, h("div", { class: "scroll" }, h("table", null, h("thead", null, head), body)), more);
}

const NONE = "–";
export const number = (value, digits = 0) => value?.toLocaleString("en", { maximumFractionDigits: digits }) ?? NONE;
export const percent = (share) => (share == null ? NONE : `${number(100 * share, share < 0.1 ? 1 : 0)}%`);
/** As the API gave it, which is in the fleet's time zone, not the browser's. */
export const when = (time) => h("time", null, time?.slice(0, 16).replace("T", " ") ?? NONE);
/** in_workshop as "in workshop". */
export const words = (name) => name?.replaceAll("_", " ") ?? NONE;
