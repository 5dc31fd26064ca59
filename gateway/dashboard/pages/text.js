// Fault text: classifying a record, teaching a classifier, and advice for a driver's call.

import { list, path } from "../api.js";
import { card, empty, field, fill, h, loading, select, to } from "../dom.js";
import { advice } from "./text/advice.js";
import { classifying } from "./text/classifying.js";
import { training } from "./text/training.js";

export function render({ fleet, query, canWrite }) {
  let chosen = query.classifier;
  const choose = (name) => {
    chosen = name;
    if (box.isConnected) history.replaceState(null, "", to("text", { ...query, classifier: name }));
  };
  const box = loading(async () => {
    const classifiers = await list(path("text", "classifiers"));
    if (!classifiers.length) {
      const next = canWrite ? "Train one from a file, below." : "Someone with a key that may write can train one.";
      return empty(`There is no classifier yet. ${next}`);
    }
    const current = () => classifiers.find((one) => one.name === chosen) ?? classifiers[0];
    const body = h("div", null, classifying(current(), canWrite));
    const onchange = ({ target }) => {
      choose(target.value);
      // The record stays, so that two classifiers can be compared on it.
      fill(body, classifying(current(), canWrite, body.querySelector("textarea").value));
    };
    const names = classifiers.map((one) => one.name);
    return [h("div", { class: "chooser" }, field("Classifier", select({ onchange }, names, current().name))), body];
  });
  const trained = (name) => {
    choose(name);
    return box.reload();
  };
  return [
    h("h1", null, "Text"),
    h(
      "div",
      { class: "text-page" },
      card("Classify a record", box),
      card("Layover advice for a call", advice(fleet?.name, query.type)),
      canWrite && training(trained),
    ),
  ];
}
