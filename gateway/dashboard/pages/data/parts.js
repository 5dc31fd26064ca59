// Small pieces that the data and ground-truth pages share.

import { h, number, to, when } from "../../dom.js";

export const fold = (title, ...children) => h("details", { class: "fold" }, h("summary", null, title), children);
export const notes = (texts) => texts.map((text) => h("p", { class: "remark" }, text));
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const period = (first, last) => (last && last !== first ? [when(first), " to ", when(last)] : when(first));

export const trainLink = (fleet, train) =>
  h("a", { class: "train-link", href: to("train", { fleet: fleet.name, train }) }, train);

/** Figures by their labels. One that is null is left out. */
export function tallies(figures) {
  const known = Object.entries(figures).filter(([, value]) => value != null);
  const tally = ([label, value]) => h("div", null, h("dt", null, label), h("dd", null, number(value, 1)));
  return h("dl", { class: "tallies" }, known.map(tally));
}

/** The moments of uploads and decisions come in UTC. Swedish writes them as ISO 8601 does. */
export const inZone = (fleet, time) => when(new Date(time).toLocaleString("sv", { timeZone: fleet.timezone }));

/** A PUT under a name that is taken would silently change what has it. */
export function checkedName(typed, existing, noun) {
  const name = typed.trim();
  if (!/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_ .-]*$/u.test(name)) {
    throw new Error("A name begins with a letter or digit, and may also hold spaces, dots and hyphens.");
  }
  if (existing.some((one) => one.name === name)) throw new Error(`There is already a ${noun} “${name}”.`);
  return name;
}

/** Opens over the page, and gives the focus back when it closes. */
export function popup(title, ...children) {
  const close = h("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const attributes = { class: "popup", "aria-label": title, onclose: () => dialog.remove() };
  const dialog = h("dialog", attributes, h("div", { class: "popup-title" }, h("h2", null, title), close), children);
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return dialog;
}
