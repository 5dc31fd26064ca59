// One classifier: a record's class, correcting it, and retraining with the corrections.

import { list, path, request } from "../../api.js";
import { action, badge, csvButton, field, fill, form, h, hint, loading, number, percent, table } from "../../dom.js";

const SIMILAR = 5;
const LATIN = "\\p{Script=Latin}";

/** The text with these words marked. A Latin word is not marked inside a longer one; Chinese has no such border. */
function marked(text, words) {
  if (!words.length) return text;
  const border = `(?:(?<!${LATIN})|(?!${LATIN}))`;
  const longestFirst = [...words].sort((a, b) => b.length - a.length);
  const escaped = longestFirst.map((word) => word.replace(/[$()*+./?[-^{|}]/g, "\\$&"));
  const parts = text.split(new RegExp(`${border}(${escaped.join("|")})${border}`, "iu"));
  return parts.map((part, at) => (at % 2 ? h("mark", null, part) : part));
}

// A rounded 100% would claim a certainty that no classifier has.
const confidence = (share) => (share > 0.99 ? "over 99%" : percent(share));

function verdict(text, { label, confidence: share, uncertain, alternatives, evidence }) {
  if (label == null) return h("p", { class: "answer" }, badge("Uncertain", "warn"), " It knows nothing in this text.");
  const doubt = uncertain && [badge("Uncertain", "warn"), " This is only its best guess. "];
  const others = alternatives
    .filter((one) => one.confidence >= 0.01)
    .map((one) => `${one.label} (${percent(one.confidence)})`);
  return [
    h("p", { class: "answer" }, h("strong", null, label), " ", doubt, `Confidence: ${confidence(share)}`),
    others.length > 0 && h("p", null, `Or: ${others.join(", ")}`),
    h("blockquote", null, marked(text, evidence)),
    evidence.length > 0 && hint(`Deciding words, the strongest first: ${evidence.join(", ")}`),
  ];
}

function similarCases(similar) {
  // In one cell, since a file may have dozens of columns.
  const detail = ([name, value]) => value && h("div", null, h("span", { class: "hint" }, `${name}: `), value);
  const others = ({ columns }) => Object.entries(columns).map(detail);
  const columns = {
    Text: (one) => one.text,
    Class: (one) => one.label ?? "–",
    ...(similar.some((one) => Object.keys(one.columns).length) && { Details: others }),
    "#Alike": (one) => percent(one.similarity),
  };
  return [h("h3", null, "Similar cases"), table(similar, columns, { none: "No past record is like this one." })];
}

function correcting(where, labels, text, corrected) {
  const fields = [
    field("Right class", h("input", { name: "label", list: "classes", required: true, maxlength: 200 })),
    h("datalist", { id: "classes" }, labels.map((value) => h("option", { value }))),
  ];
  const save = async ({ label }) => {
    await request("POST", `${where}/corrections`, { body: { items: [{ text, label }] } });
    await corrected();
    return h("p", null, "Saved. It takes effect once you retrain.");
  };
  return [h("h3", null, "Correct this record"), form(fields, "Save correction", save)];
}

function about({ version, labels, rows, evaluation, note }) {
  return [
    hint(
      `Version ${version}: ${number(labels.length)} classes from ${number(rows.learned)} records. `,
      `It was right on ${percent(evaluation.accuracy)} of records that it had not seen.`,
    ),
    note && h("p", { class: "note" }, h("strong", null, "Note: "), note),
  ];
}

export function classifying(classifier, canWrite, record = "") {
  const where = path("text", "classifiers", classifier.name);
  const description = h("div", null, about(classifier));
  const retrain = action("Retrain with the corrections", async (follow) => {
    Object.assign(classifier, await follow(await request("POST", `${where}/retrain`)));
    fill(description, about(classifier));
    await corrections.reload();
    return `Version ${classifier.version} is in use. Classify again to see its answer.`;
  });
  // The button stands outside the list that reloads, so that it keeps its outcome and the keyboard's focus.
  const buttons = h("div", { class: "fields", hidden: true }, canWrite && retrain);
  buttons.append(csvButton(`${where}/corrections`, {}, `${classifier.name}-corrections.csv`));
  const corrections = loading(async () => {
    const all = (await list(`${where}/corrections`)).sort((a, b) => b.id - a.id);
    buttons.hidden = !all.length;
    const state = (one) => (new Date(one.corrected) > new Date(classifier.trained) ? badge("Not yet", "warn") : "Yes");
    const columns = { Text: (one) => one.text, "Corrected to": (one) => one.label, Learned: state };
    return all.length > 0 && [h("h3", null, "Corrections"), table(all, columns, { step: 3 })];
  });
  const correction = h("div");
  const submit = async ({ text }) => {
    fill(correction);
    const { items } = await request("POST", `${where}/classify`, { body: { texts: [text], similar: SIMILAR } });
    if (canWrite) fill(correction, correcting(where, classifier.labels, text, corrections.reload));
    return [verdict(text, items[0]), similarCases(items[0].similar ?? [])];
  };
  const input = h("textarea", { name: "text", rows: 3, required: true, maxlength: 100000 }, record);
  return [description, form(field("Record", input), "Classify", submit), correction, corrections, buttons];
}
