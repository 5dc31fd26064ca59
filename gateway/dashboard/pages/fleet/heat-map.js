// One model's risks, by train and day.

import { list } from "../../api.js";
import { COLOURS, chart, inert } from "../../charts.js";
import { csvButton, empty, field, fill, h, hint, loading, select, to } from "../../dom.js";
import { addDays, dayInput, dayOf, days, daysBetween } from "./days.js";
import { chance, groupBy, hoverText, modelName, pastRateOnly, shortLabel } from "./pieces.js";

// More rows than this would not fit on a screen with their names and the dates.
const TRAINS_AT_ONCE = 40;
const ROW_HEIGHT = 17;
// From light to dark, so that it also reads in grey.
const SCALE = [[0, "#fdf3d8"], [0.35, "#f3b562"], [0.7, "#c8452d"], [1, "#5c0f16"]];
const KEY = {
  title: { text: "Risk" },
  tickformat: ".0%",
  thickness: 12,
  lenmode: "pixels",
  len: 160,
  y: 1,
  yanchor: "top",
};

/** A row for each train, the riskiest first. A train that the answer lacks has no data in the period. */
function rowsOf(trains, answer, period) {
  const given = new Map(answer.map((one) => [one.train, one]));
  const rows = trains.map((train) => {
    const { first_day = period[0], risks = [], alerts = [] } = given.get(train) ?? {};
    const shift = daysBetween(period[0], first_day);
    return {
      train,
      risks: period.map((_, at) => risks[at - shift] ?? null),
      alerts: new Set(alerts.map((at) => at + shift)),
      peak: Math.max(-1, ...risks.filter((risk) => risk != null)),
    };
  });
  return rows.sort((a, b) => b.peak - a.peak);
}

function draw(facts, rows, period, highest) {
  const names = rows.map((row) => inert(row.train));
  const marks = (name, test, marker) => {
    const cells = rows.flatMap((row, y) => period.flatMap((day, at) => (test(row, at) ? [[day, names[y]]] : [])));
    const [x, y] = [0, 1].map((axis) => cells.map((cell) => cell[axis]));
    return { name, x, y, marker, mode: "markers", hoverinfo: "skip", showlegend: true };
  };
  const said = (row, at) => (row.risks[at] == null ? "no data" : chance(row.risks[at]));
  const size = Math.max(3, Math.min(7, (0.6 * innerWidth) / period.length - 2));
  const traces = [
    {
      type: "heatmap",
      x: period,
      y: names,
      z: rows.map((row) => row.risks),
      text: rows.map((row) =>
        period.map((day, at) => hoverText(row.train, `${day}: ${said(row, at)}`, row.alerts.has(at) && "Alert")),
      ),
      hoverinfo: "text",
      zmin: 0,
      zmax: highest,
      ygap: 1,
      colorscale: SCALE,
      colorbar: KEY,
    },
    marks("No data, or not running", (row, at) => row.risks[at] == null, {
      symbol: "x-thin",
      size: size - 1,
      line: { width: 1, color: COLOURS.muted },
    }),
    marks("Alert", (row, at) => row.alerts.has(at), {
      symbol: "triangle-up",
      size: size + 3,
      color: "#fff",
      line: { width: 1, color: "#000" },
    }),
  ];
  const fixed = { fixedrange: true, showgrid: false, automargin: true };
  const layout = {
    height: Math.max(rows.length * ROW_HEIGHT, 160) + 80,
    legend: { orientation: "h", y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    xaxis: { ...fixed, type: "date", range: [`${addDays(period[0], -1)} 12:00`, `${period.at(-1)} 12:00`] },
    yaxis: {
      ...fixed,
      type: "category",
      range: [rows.length - 0.5, -0.5],
      tickvals: rows.map((_, at) => at),
      ticktext: rows.map((row) => shortLabel(row.train, 18)),
    },
  };
  const open = ({ points }) =>
    (location.hash = to("train", { fleet: facts.fleet, train: rows[points[0].pointIndex[0]].train }));
  const description = `Risk of ${rows.length} trains on each day from ${period[0]} to ${period.at(-1)}`;
  return chart(description, traces, layout, (element) => element.on("plotly_click", open));
}

export function heatMap(facts, latest, lastDay) {
  const models = groupBy(latest, (one) => String(one.model));
  const named = ([id, [one]]) => [id, `${modelName(one)}${pastRateOnly(one) ? " (past rate only)" : ""}`];
  const onchange = () => until.validity.valid && box.reload();
  const model = select({ onchange }, [...models].map(named));
  const length = select({ onchange }, [14, 30, 60, 90, 180].map((count) => [count, days(count)]), 60);
  const until = dayInput({ value: lastDay, max: lastDay, required: true, onchange });
  const part = select({ onchange: () => showPart() }, []);
  const partField = Object.assign(field("Trains, riskiest first", part), { hidden: true });
  let showPart = () => {};
  let turns = 0;

  const box = loading(async () => {
    const turn = ++turns;
    const predictions = models.get(model.value);
    const last = until.validity.valid ? until.value : lastDay;
    const period = Array.from({ length: Number(length.value) }, (_, at) => addDays(last, at + 1 - length.value));
    const query = { failure_type: predictions[0].failure_type, from: dayOf(period[0]), to: last };
    const answer = (await list(facts.path("risks"), query)).filter((one) => one.model === predictions[0].model);
    if (turn !== turns) return null;
    const rows = rowsOf(predictions.map((one) => one.train), answer, period);
    partField.hidden = rows.length <= TRAINS_AT_ONCE || !answer.length;
    if (!answer.length) return empty("There are no risks in this period. Choose a later one.");
    const starts = rows.map((_, at) => at).filter((at) => at % TRAINS_AT_ONCE === 0);
    const span = (at) => `${at + 1} to ${Math.min(at + TRAINS_AT_ONCE, rows.length)} of ${rows.length}`;
    fill(part, starts.map((at) => h("option", { value: at }, span(at))));
    const picture = h("div");
    // The scale reaches 10% at least, so that a quiet fleet does not look alarming.
    const highest = Math.max(rows[0].peak, 0.1);
    const chosen = () => rows.slice(Number(part.value)).slice(0, TRAINS_AT_ONCE);
    showPart = () => fill(picture, draw(facts, chosen(), period, highest));
    showPart();
    const csv = csvButton(facts.path("predictions"), query, `${facts.fleet}-risks-by-day.csv`);
    return [picture, h("div", { class: "list-foot" }, csv, hint("Click a row to open its train."))];
  });
  const fields = [field("Failure type", model), field("Period", length), field("Until", until), partField];
  return [h("div", { class: "fields" }, fields), box];
}
