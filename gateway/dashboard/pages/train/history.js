// A train's risk, and below it on the same time axis what happened to the train.

import { list } from "../../api.js";
import { COLOURS, chart, inert } from "../../charts.js";
import { csvButton, empty, h, hint, table, when } from "../../dom.js";
import { addDays, clock, clockEnd } from "../fleet/days.js";
import { chance, groupBy, hoverText, modelName, noRisks, pageLink, pastRateOnly } from "../fleet/pieces.js";

const KINDS = {
  failure: { name: "Failure", lane: "Failures", symbol: "x", color: COLOURS.bad },
  unreported_repair: { name: "Unreported repair", lane: "Failures", symbol: "cross-open", color: COLOURS.muted },
  unconfirmed_report: { name: "Unconfirmed report", lane: "Failures", symbol: "circle-open", color: COLOURS.muted },
  unnecessary_layover: { name: "Unnecessary layover", lane: "Layovers", symbol: "diamond", color: COLOURS.warn },
  stay: { name: "Workshop stay", lane: "Workshop", symbol: "square", color: COLOURS.main },
  planned: { name: "Planned visit", lane: "Workshop", symbol: "square-open", color: COLOURS.main },
  alert: { name: "Alert", lane: "Alerts", symbol: "triangle-up", color: COLOURS.bad },
};
const LANES = ["Alerts", "Failures", "Layovers", "Workshop"];
const LINES = [
  { color: COLOURS.main, dash: "solid" },
  { color: COLOURS.warn, dash: "dot" },
  { color: COLOURS.good, dash: "dash" },
  { color: COLOURS.muted, dash: "dashdot" },
];

const distinct = (texts) => [...new Set(texts.filter(Boolean))];
const casesPath = (facts, type) => facts.path("failure-types", type.name, "ground-truth");

/** Each is { kind, start, end, texts }, the latest first. */
async function eventsOf(facts) {
  const query = { train: facts.train };
  const casesOf = async (type) =>
    (await list(casesPath(facts, type), query)).map(({ kind, day, evidence }) => ({
      kind,
      start: day,
      texts: distinct([type.name, ...evidence.records.map((record) => record.text)]),
    }));
  const [cases, orders, alerts, lastDay] = await Promise.all([
    facts.types().then((types) => Promise.all(types.map(casesOf))),
    list(facts.path("workshop-orders"), query),
    list(facts.path("alerts"), query),
    facts.lastDay(),
  ]);
  // An order's lines are one stay.
  const stays = [...groupBy(orders, (one) => `${one.start} ${one.end}`).values()].map((lines) => ({
    kind: lines[0].type === "scheduled" && lines[0].start.slice(0, 10) > lastDay ? "planned" : "stay",
    start: lines[0].start,
    end: lines[0].end,
    texts: distinct(lines.map((line) => line.text ?? line.component)),
  }));
  const raised = alerts.map((one) => ({
    kind: "alert",
    start: one.opened,
    end: one.closed ?? one.end,
    texts: [`${one.rule} (${one.source}), ${one.state}`, one.summary],
  }));
  return [...cases.flat(), ...stays, ...raised].sort((a, b) => b.start.localeCompare(a.start));
}

function riskTraces(row, at, latest) {
  const unproven = latest.some((one) => one.model === row.model && pastRateOnly(one));
  const name = `${modelName(row)}${unproven ? " (past rate only)" : ""}`;
  const { risks, alerts } = row;
  const x = risks.map((_, day) => addDays(row.first_day, day));
  const line = { ...LINES[at % LINES.length], width: 1.5 };
  const marks = (places, marker) => ({
    x: places.map((day) => x[day]),
    y: places.map((day) => risks[day]),
    mode: "markers",
    marker,
    hoverinfo: "skip",
    showlegend: false,
    legendgroup: `model ${row.model}`,
  });
  const text = risks.map((risk, day) => hoverText(name, `${x[day]}: ${chance(risk)}`, alerts.includes(day) && "Alert"));
  // A line cannot show a day between two gaps.
  const alone = [...risks.keys()].filter((day) => risks[day] != null && (risks[day - 1] ?? risks[day + 1]) == null);
  return [
    { name: inert(name), x, y: risks, text, line, mode: "lines", hoverinfo: "text", legendgroup: `model ${row.model}` },
    marks(alone, { color: line.color, size: 3 }),
    marks(alerts, { symbol: "triangle-up", color: COLOURS.bad, size: 7 }),
  ];
}

function eventTraces([kind, events]) {
  const { name, lane, symbol, color } = KINDS[kind];
  const lasting = events.filter((one) => one.end && one.end > one.start);
  const shared = { yaxis: "y2", legendgroup: kind };
  return [
    {
      ...shared,
      x: lasting.flatMap((one) => [clock(one.start), clockEnd(one.end), null]),
      y: lasting.flatMap(() => [lane, lane, null]),
      mode: "lines",
      line: { color, width: 4 },
      opacity: 0.5,
      hoverinfo: "skip",
      showlegend: false,
    },
    {
      ...shared,
      name,
      x: events.map((one) => clock(one.start)),
      y: events.map(() => lane),
      text: events.map((one) => hoverText(`${name}, ${clock(one.start).slice(0, 16)}`, ...one.texts.slice(0, 4))),
      mode: "markers",
      marker: { symbol, color, size: 10 },
      hoverinfo: "text",
    },
  ];
}

function draw(risks, latest, events, choose) {
  const traces = [
    ...risks.flatMap((row, at) => riskTraces(row, at, latest)),
    ...[...groupBy(events, (one) => one.kind)].flatMap(eventTraces),
  ];
  const layout = {
    height: risks.length ? 420 : 220,
    margin: { l: 76, r: 16, t: 16, b: 40 },
    showlegend: true,
    hovermode: "closest",
    hoverdistance: -1,
    xaxis: { type: "date", anchor: events.length ? "y2" : "y" },
    yaxis: {
      domain: [events.length ? 0.36 : 0, 1],
      title: { text: "Risk" },
      tickformat: ".1~%",
      rangemode: "tozero",
      fixedrange: true,
      visible: risks.length > 0,
    },
    yaxis2: {
      domain: [0, risks.length ? 0.3 : 1],
      type: "category",
      categoryarray: LANES,
      range: [LANES.length - 0.5, -0.5],
      fixedrange: true,
    },
  };
  const ready = (element) => choose && element.on("plotly_click", ({ points }) => choose(points[0].x.slice(0, 10)));
  return chart("Risk over time, with failures, layovers, workshop stays and alerts", traces, layout, ready);
}

function listed(facts, events, types) {
  const columns = {
    When: (one) => [when(one.start), one.end > one.start && h("div", { class: "hint" }, "to ", when(one.end))],
    What: (one) => KINDS[one.kind].name,
    Details: (one) => one.texts.map((text) => h("div", null, text)),
  };
  const csv = (label, where, query) =>
    h("span", null, `${label} `, csvButton(where, { train: facts.train, ...query }, `${facts.train} ${label}.csv`));
  return h(
    "details",
    null,
    h("summary", null, `History as a list (${events.length})`),
    table(events, columns),
    h(
      "div",
      { class: "list-foot" },
      csv("Risks", facts.path("predictions"), { from: "1900-01-01" }),
      csv("Workshop orders", facts.path("workshop-orders")),
      csv("Alerts", facts.path("alerts")),
      types.map((type) => csv(`Cases of ${type.name}`, casesPath(facts, type))),
    ),
  );
}

/** `choose(day)` is told the day that was clicked. */
export async function history(facts, choose) {
  const asked = [list(facts.path("risks"), { train: facts.train }), eventsOf(facts), facts.latest(), facts.types()];
  const [rows, events, latest, types] = await Promise.all(asked);
  const risks = rows.filter((row) => row.risks.some((risk) => risk != null));
  const logged = rows.length > 0 || (await facts.quality()).trains.some((one) => one.train === facts.train);
  return [
    !logged && empty("This train has no logs, so its risk is not known. ", pageLink(facts, "data", "Upload them"), "."),
    logged && !risks.length && (await noRisks(facts)),
    risks.length + events.length > 0 && [
      draw(risks, latest, events, choose),
      risks.length > 0 &&
        hint("Click a day for its reasons. Drag to zoom, double-click to zoom out. In a gap the risk is not known."),
      listed(facts, events, types),
    ],
  ];
}
