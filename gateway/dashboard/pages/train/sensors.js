// A train's readings, thinned by the server to what a plot can show, and the monitors that watch them.

import { list } from "../../api.js";
import { COLOURS, chart } from "../../charts.js";
import { badge, csvButton, empty, field, h, hint, loading, number, select, table, when } from "../../dom.js";
import { DAY_MS, clock, dayInput, dayOf, daysBetween } from "../fleet/days.js";
import { pageLink, shortLabel } from "../fleet/pieces.js";

const POINTS = 700;
const MOST_POINTS = 10_000;
const SOURCES = { telemetry: "telemetry", logs: "log" };

const instant = (time) => Date.parse(`${time.length === 10 ? `${time} 00:00` : time}Z`.replace(" ", "T"));

/** [name in the API, name to show], those that a monitor watches first. */
function choicesOf(variables, monitors) {
  const watched = monitors.flatMap((one) => one.variables);
  const plottable = variables.filter((one) => SOURCES[one.source] && one.kind !== "state");
  const rank = ({ name, source }) =>
    2 * (watched.includes(name) || watched.includes(`${SOURCES[source]}:${name}`)) + (source === "telemetry");
  const named = ({ name, source }) => [
    `${SOURCES[source]}:${name}`,
    source === "logs" ? `${name} (in the logs)` : name,
  ];
  const counts = [...new Set(watched.filter((name) => name.startsWith("code:")))];
  return [
    ...plottable.sort((a, b) => rank(b) - rank(a)).map(named),
    ...counts.map((name) => [name, `Code ${name.slice("code:".length)}, times a day`]),
  ];
}

/** The stretches, with null wherever they are unusually far apart: a line there would invent readings. */
function withGaps(stretches) {
  const steps = stretches.map((one, at) => (at ? Date.parse(one.time) - Date.parse(stretches[at - 1].time) : 0));
  const usual = [...steps].sort((a, b) => a - b)[steps.length >> 1];
  return stretches.flatMap((one, at) => (steps[at] > 5 * usual ? [null, one] : [one]));
}

function draw(label, stretches, range, onzoom) {
  const grouped = stretches.filter((one) => one.readings > 1);
  const odd = stretches.filter((one) => one.outliers);
  const line = withGaps(stretches);
  const traces = [
    {
      name: "Lowest to highest",
      x: grouped.flatMap((one) => [clock(one.time), clock(one.time), null]),
      y: grouped.flatMap((one) => [one.min, one.max, null]),
      mode: "lines",
      line: { color: "#b9cde0", width: 2 },
      hoverinfo: "skip",
    },
    {
      name: grouped.length ? "Mean" : "Reading",
      x: line.map((one) => one && clock(one.time)),
      y: line.map((one) => one?.mean ?? null),
      mode: "lines+markers",
      line: { color: COLOURS.main, width: 1 },
      marker: { size: grouped.length ? 2 : 4 },
      hoverinfo: "x+y",
    },
    {
      name: "Outlier",
      x: odd.map((one) => clock(one.time)),
      y: odd.map((one) => one.outlier_value),
      mode: "markers",
      marker: { symbol: "circle-open", color: COLOURS.bad, size: 9, line: { width: 2 } },
      hoverinfo: "x+y+name",
    },
  ];
  const layout = {
    showlegend: true,
    xaxis: { type: "date", range, hoverformat: "%Y-%m-%d %H:%M:%S" },
    yaxis: { title: { text: shortLabel(label, 30) }, fixedrange: true, automargin: true },
  };
  const ready = (element) => {
    element.on("plotly_relayout", (change) => {
      if (Object.keys(change).some((key) => key.startsWith("xaxis.range["))) onzoom([...element.layout.xaxis.range]);
    });
    element.on("plotly_doubleclick", () => onzoom());
  };
  return chart(`${label} over time, with its outliers`, traces, layout, ready);
}

/** The API cuts by whole days, so a view of part of a day needs more points to gain any detail. */
function pointsFor(range, first, last) {
  if (!range) return POINTS;
  const share = (instant(range[1]) - instant(range[0])) / ((daysBetween(first, last) + 1) * DAY_MS);
  return Math.min(MOST_POINTS, Math.ceil(POINTS / share) || POINTS);
}

export async function sensors(facts, wanted) {
  const choices = choicesOf(...(await Promise.all([list(facts.path("variables")), facts.monitors()])));
  if (!choices.length) return empty("There are no sensor readings. ", pageLink(facts, "data", "Upload telemetry"), ".");
  let range;
  const onchange = () => {
    range = undefined;
    if (first.validity.valid && last.validity.valid) box.reload();
  };
  const variable = select({ onchange: () => box.reload() }, choices, choices.find((one) => one.includes(wanted))?.[0]);
  const [first, last] = [dayInput({ onchange }), dayInput({ onchange })];
  const zoom = (chosen) => {
    range = chosen;
    [first.value, last.value] = chosen?.map(dayOf) ?? ["", ""];
    box.reload();
  };
  const box = loading(async () => {
    const [from, to] = [first, last].map((input) => (input.validity.valid ? input.value : ""));
    if (from && to && from > to) return empty("“From” is after “To”.");
    const [view, label] = [range, variable.selectedOptions[0].text];
    const query = { train: facts.train, variable: variable.value, from, to, points: pointsFor(view, from, to) };
    const all = await list(facts.path("series"), query);
    const inView = (one) => !view || (clock(one.time) >= view[0] && clock(one.time) <= view[1]);
    // The neighbours outside the view carry the line to its edges.
    const stretches = all.filter((_, at) => all.slice(Math.max(at - 1, 0), at + 2).some(inView));
    if (!stretches.length) return empty(`This train has no such readings${from || to ? " in this period" : ""}.`);
    const total = (name) => number(stretches.reduce((sum, one) => sum + one[name], 0));
    return [
      draw(label, stretches, view && [...view], zoom),
      h(
        "div",
        { class: "list-foot" },
        csvButton(facts.path("series"), query, `${facts.train} ${label}.csv`),
        hint(`Readings: ${total("readings")}. Outliers: ${total("outliers")}. Drag across the plot to zoom in.`),
      ),
    ];
  });
  const whole = h("button", { type: "button", onclick: () => zoom() }, "Whole period");
  const fields = [field("Sensor", variable), field("From", first), field("To", last), whole];
  return [h("div", { class: "fields" }, fields), box];
}

function statusOf({ status, alerting }) {
  const named = { ok: badge("Watched"), learning: badge("Still learning", "warn") }[status] ?? badge("No data", "warn");
  return [named, alerting && [" ", badge("▲ Alert", "bad")]];
}

export async function monitors(facts) {
  const query = { train: facts.train };
  const rowOf = async ({ name, variables }) => {
    const [state] = await list(facts.path("monitors", name, "trains"), query);
    return { name, variables, notes: [], ...state };
  };
  const rows = await Promise.all((await facts.monitors()).map(rowOf));
  const csv = ({ name }) => csvButton(facts.path("monitors", name, "outliers"), query, `${facts.train} ${name}.csv`);
  const columns = {
    Monitor: (row) => [row.name, h("div", { class: "hint" }, row.variables.join(", "))],
    Status: (row) => [statusOf(row), row.notes.map((note) => h("div", null, note))],
    "Last reading": (row) => when(row.last_reading),
    Outliers: (row) => [number(row.outliers), row.outliers > 0 && [" ", csv(row)]],
  };
  return table(rows, columns, { none: "No monitor watches this fleet’s sensors." });
}
