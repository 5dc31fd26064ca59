// How good one model is: its verdict, what its alerts would have done, its calibration, and what it leans on.

import { COLOURS, chart } from "../../charts.js";
import { badge, card, h, hint, number, percent, table, to } from "../../dom.js";

const VERDICTS = {
  useful: ["Useful", "good"],
  no_better_than_baseline: ["Not proved useful", "warn"],
  too_few_failures: ["Too few failures", "warn"],
};
const MARGIN = { l: 60, r: 16, t: 16, b: 50 };

const days = (count) => `${number(count, 1)} ${count === 1 ? "day" : "days"}`;
export const verdictBadge = (model) => badge(...VERDICTS[model.verdict]);
export const purpose = (model) => (model.task === "layover" ? "Layover advice" : `${days(model.horizon_days)} ahead`);

const axis = (text, more) => ({ title: { text }, rangemode: "tozero", fixedrange: true, ...more });
/** A chart's figures, for those who cannot hover over it. */
const figures = (rows, columns) => h("details", null, h("summary", null, "As a table"), table(rows, columns));

function meaning(fleet, { task, verdict, failure_type: type }) {
  const isLayover = task === "layover";
  if (verdict === "useful") {
    return isLayover
      ? "On calls that it had not seen, it told needless layovers from real faults better than chance."
      : "On days that it had not seen, it foresaw failures better than each train's past rate does.";
  }
  const effect = isLayover ? "It gives no probability, only similar past cases." : "It raises no alerts.";
  const cause = verdict === "too_few_failures" ? "There are too few cases to learn from." : "It found no reliable signal.";
  const data = h("a", { href: to("data", { fleet }) }, "Upload more history");
  const truth = h("a", { href: to("truth", { fleet, type }) }, "check the ground truth");
  return [`${cause} ${effect} `, data, " or ", truth, ", and train again."];
}

function headline({ at_threshold: at, tested_failures: failures }) {
  const figure = (name, value) => h("div", null, h("dt", null, name), h("dd", null, value));
  return h(
    "dl",
    { class: "headline" },
    figure("Failures caught", `${at.failures_caught} of ${failures}`),
    figure("Typical warning", at.median_warning_days == null ? "–" : days(at.median_warning_days)),
    figure("False alarms per train and year", number(at.false_alarms_per_train_year, 2)),
    figure("Alerts that a failure followed", percent(at.alert_precision)),
  );
}

function verdict(fleet, model) {
  const { evaluation } = model;
  return card(
    `Verdict on model ${model.id}: ${purpose(model).toLowerCase()}`,
    h("p", null, verdictBadge(model), " ", model.active ? badge("In use", "good") : badge("Not in use")),
    h("p", null, meaning(fleet, model)),
    model.verdict === "useful" && evaluation.at_threshold && headline(evaluation),
    hint(model.message, evaluation.first_day && ` Tested from ${evaluation.first_day} to ${evaluation.last_day}.`),
  );
}

function tradeOff({ threshold, evaluation }) {
  const known = [...evaluation.trade_off, evaluation.at_threshold].filter(Boolean);
  const byThreshold = new Map(known.map((one) => [one.threshold, one]));
  const points = [...byThreshold.values()].sort((a, b) => b.threshold - a.threshold);
  // The threshold may have been changed since the evaluation, which then has no point exactly at it.
  const distance = (point) => Math.abs(point.threshold - threshold);
  const present = threshold == null ? null : points.reduce((a, b) => (distance(b) < distance(a) ? b : a));
  const trace = (some, more) => ({
    x: some.map((one) => one.false_alarms_per_train_year),
    y: some.map((one) => one.share_caught),
    text: some.map((one) => percent(one.threshold)),
    hovertemplate: "Alerts from a risk of %{text}<br>%{y:.0%} caught, %{x:.2f} false alarms<extra></extra>",
    ...more,
  });
  const mark = present && {
    name: `${distance(present) ? "Nearest to the present" : "Present"} threshold (${percent(threshold)} risk)`,
    mode: "markers",
    marker: { symbol: "diamond", size: 15, color: COLOURS.warn },
  };
  const advice = "A lower threshold catches more failures, and calls in more healthy trains.";
  return card(
    "Caught failures against false alarms",
    chart(
      "The share of failures caught against false alarms, at each threshold. The table below has the figures.",
      [trace(points, { mode: "lines+markers", showlegend: false }), ...(present ? [trace([present], mark)] : [])],
      {
        margin: MARGIN,
        showlegend: true,
        xaxis: axis("False alarms per train and year"),
        yaxis: axis("Failures caught", { tickformat: ".0%" }),
      },
    ),
    hint(present ? advice : "It raises no alerts."),
    figures(points, {
      "Alerts from a risk of": (one) => [percent(one.threshold), one === present && [" ", badge("Present")]],
      "#Caught": (one) => `${one.failures_caught} of ${evaluation.tested_failures}`,
      "#False alarms": (one) => number(one.false_alarms_per_train_year, 2),
      "#Days of warning": (one) => number(one.median_warning_days, 1),
    }),
  );
}

function wavedThrough({ evaluation: { waved_through: points, days: calls } }) {
  const trace = (name, figure, color, dash, symbol) => ({
    name,
    x: points.map((one) => one.threshold),
    y: points.map((one) => one[figure]),
    mode: "lines+markers",
    line: { color, dash },
    marker: { symbol, size: 8 },
  });
  return card(
    "Layovers avoided against faults waved through",
    chart(
      "Layovers avoided and real faults waved through, at each probability. The table below has the figures.",
      [
        trace("Layovers avoided", "layovers_avoided", COLOURS.main, "solid", "circle"),
        trace("Faults waved through", "faults_waved_through", COLOURS.bad, "dash", "x"),
      ],
      {
        margin: MARGIN,
        hovermode: "x unified",
        xaxis: axis("Run on from this probability of no fault", { tickformat: ".0%", rangemode: "normal" }),
        yaxis: axis("Calls"),
      },
    ),
    hint(`What letting the train run on would have done, on ${number(calls)} calls that the model had not seen.`),
    figures(points, {
      "Run on from": (one) => percent(one.threshold),
      "#Layovers avoided": (one) => number(one.layovers_avoided),
      "#Faults waved through": (one) => number(one.faults_waved_through),
    }),
  );
}

function calibration({ task, evaluation: { calibration: groups } }) {
  const [said, happened, unit] =
    task === "layover"
      ? ["Probability given", "Nothing was found", "Calls"]
      : ["Risk given", "A failure followed", "Days"];
  const [x, y] = [groups.map((one) => one.mean_risk), groups.map((one) => one.share_failed)];
  const most = Math.max(...x, ...y);
  const ideal = { name: "Exactly right", mode: "lines", line: { dash: "dot", color: COLOURS.muted }, hoverinfo: "skip" };
  const found = {
    name: `Groups of ${unit.toLowerCase()}`,
    mode: "markers",
    marker: { size: 9, color: COLOURS.main },
    text: groups.map((one) => number(one.days)),
    hovertemplate: `${said}: %{x:.1%}<br>${happened}: %{y:.1%}<br>${unit}: %{text}<extra></extra>`,
  };
  return card(
    "Calibration",
    chart(
      "What the model said against what happened. The table below has the figures.",
      [{ x, y, ...found }, { x: [0, most], y: [0, most], ...ideal }],
      { margin: MARGIN, xaxis: axis(said, { tickformat: "~%" }), yaxis: axis(happened, { tickformat: "~%" }) },
    ),
    hint("On the dotted line, its percentages are right. Below it, they are too high."),
    figures(groups, {
      [said]: (one) => percent(one.mean_risk),
      [`#${happened}`]: (one) => percent(one.share_failed),
      [`#${unit}`]: (one) => number(one.days),
    }),
  );
}

function leansOn({ importance }) {
  const most = Math.max(...importance.map((one) => one.share));
  const bar = (share) => h("span", { class: "share-bar", style: `width: ${(10 * share) / most}em` });
  return card(
    "What it leans on",
    table(importance, { Signal: (one) => one.subject, Share: (one) => [bar(one.share), percent(one.share)] }, { step: 6 }),
    hint("This is what the model uses, not what causes failures."),
  );
}

export function report(fleet, model) {
  const { trade_off, waved_through, calibration: groups } = model.evaluation;
  return [
    verdict(fleet, model),
    h(
      "div",
      { class: "columns" },
      trade_off.length > 0 && tradeOff(model),
      waved_through.length > 0 && wavedThrough(model),
      groups.length > 0 && calibration(model),
    ),
    model.importance.length > 0 && leansOn(model),
  ];
}
