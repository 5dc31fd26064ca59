// The patterns of events that matched on a train, each as a timeline up to the failure that it forecast.

import { list } from "../../api.js";
import { COLOURS, chart } from "../../charts.js";
import { badge, csvButton, empty, h, hint, percent, when } from "../../dom.js";
import { clock, clockEnd } from "../fleet/days.js";
import { hoverText, shortLabel } from "../fleet/pieces.js";

const AT_ONCE = 2;

function timeline({ matched, issued, earliest, latest, failed }, describe) {
  const lanes = [...matched.map((one) => one.codes.map(describe).join(" + ")), "Failure expected"];
  const last = matched.length;
  const traces = [
    {
      x: matched.map((one) => clock(one.time)),
      y: [...matched.keys()],
      text: matched.map((one) => hoverText(clock(one.time).slice(0, 16), ...one.codes.map(describe))),
      mode: "lines+markers",
      line: { color: COLOURS.muted, width: 1, dash: "dot" },
      marker: { color: COLOURS.main, size: 11 },
    },
    {
      // Where the interval is given in days, its first may begin before the last event.
      x: [[clock(earliest), clock(issued)].sort()[1], clockEnd(latest)],
      y: [last, last],
      text: [`From ${clock(earliest)}`, `To ${clock(latest)}`],
      mode: "lines",
      line: { color: "#e5b873", width: 14 },
    },
    failed && {
      x: [`${failed} 12:00`],
      y: [last],
      text: [`Failed on ${failed}`],
      mode: "markers",
      marker: { symbol: "x", color: COLOURS.bad, size: 13 },
    },
  ];
  const layout = {
    height: 56 + 28 * lanes.length,
    margin: { l: 220, r: 24, t: 6, b: 44 },
    showlegend: false,
    xaxis: { type: "date", fixedrange: true, nticks: 7 },
    yaxis: {
      range: [last + 0.5, -0.5],
      tickvals: [...lanes.keys()],
      ticktext: lanes.map((lane) => shortLabel(lane, innerWidth > 1000 ? 48 : 30)),
      zeroline: false,
      fixedrange: true,
      automargin: true,
    },
  };
  const description = matched.map((one, at) => `${lanes[at]} at ${clock(one.time).slice(0, 16)}`).join(", then ");
  return chart(description, traces.filter(Boolean).map((trace) => ({ ...trace, hoverinfo: "text" })), layout);
}

function match(forecast, describe, lastDay) {
  const { failure_type, earliest, latest, failed, precision, in_sample } = forecast;
  const unfailed = latest.slice(0, 10) >= lastDay ? badge("◆ Still expected", "warn") : badge("No failure recorded");
  const outcome = failed ? badge(`✕ Failed on ${failed}`, "bad") : unfailed;
  return h(
    "article",
    null,
    h("h3", null, `${failure_type} failure expected from `, when(earliest), " to ", when(latest), " ", outcome),
    hint(
      `${forecast.text}.`,
      precision != null && ` Right ${percent(precision)} of the time.`,
      in_sample && " The pattern was learned from this period, so this was not a real forecast.",
    ),
    timeline(forecast, describe),
  );
}

export async function chronicles(facts) {
  // Without a period the API would list only those that still stand.
  const query = { train: facts.train, from: "1900-01-01" };
  const forecasts = await list(facts.path("forecasts"), query);
  if (!forecasts.length) return empty("No known pattern of events has matched on this train.");
  const [codes, lastDay] = await Promise.all([list(facts.path("codes")), facts.lastDay()]);
  const descriptions = new Map(codes.map((one) => [one.code, one.description]));
  const describe = (code) => [code, descriptions.get(code)].filter(Boolean).join(" ");
  const shown = h("div");
  const more = h("button", { type: "button", onclick: () => extend(2 * AT_ONCE) });
  function extend(count) {
    shown.append(...forecasts.slice(shown.children.length).slice(0, count).map((one) => match(one, describe, lastDay)));
    more.textContent = `Show earlier ones (${forecasts.length - shown.children.length} left)`;
    more.hidden = shown.children.length === forecasts.length;
  }
  extend(AT_ONCE);
  const csv = csvButton(facts.path("forecasts"), query, `${facts.train} Forecasts.csv`);
  return [shown, h("div", { class: "list-foot" }, more, csv)];
}
