// Whose logs to download next.

import { action, badge, empty, h, hint, table, when } from "../../dom.js";
import { days } from "./days.js";
import { chance, groupBy, pastRateOnly, trainLink } from "./pieces.js";

const FORMULA = /^(?=\s*[=+\-@＝＋－＠]|[\t\r])/;

const dailyRisk = (prediction) => prediction.risk / prediction.horizon_days;

async function rowsOf(facts) {
  const asked = [facts.trains(), facts.quality(), facts.register(), facts.latest(), facts.lastDay()];
  const [trains, quality, register, latest, lastDay] = await Promise.all(asked);
  const away = (one) => one.in_service_to < lastDay || one.in_service_from > lastDay;
  const skipped = new Set(register.filter(away).map((one) => one.train));
  const logs = new Map(quality.trains.map((one) => [one.train, one]));
  const scored = latest.filter((one) => one.risk != null).sort((a, b) => dailyRisk(b) - dailyRisk(a));
  const risks = groupBy(scored, (one) => one.train);
  const rowOf = (train) => {
    const { last_day: day, days_since_last_log: age } = logs.get(train) ?? {};
    const last = risks.get(train)?.[0];
    // A train whose risk nobody knows counts as the riskiest, not as a safe one.
    const weight = scored.length ? dailyRisk(last ?? scored[0]) : 1;
    return { train, day, age, last, need: day ? age * weight : Number.MAX_VALUE };
  };
  const rows = trains.filter((train) => !skipped.has(train)).map(rowOf);
  return rows.filter((row) => row.age !== 0).sort((a, b) => b.need - a.need || b.age - a.age);
}

/** The API has no such list, so the file is made here: with Excel's byte order mark, and formulas as text. */
function save(rows, filename) {
  const cell = (value) => `"${String(value ?? "").replace(FORMULA, "'").replaceAll('"', '""')}"`;
  const lines = [
    ["train", "last_log", "days_since_last_log", "last_risk"],
    ...rows.map((row) => [row.train, row.day, row.age, row.last?.risk]),
  ];
  const file = new Blob(["\ufeff", ...lines.map((line) => `${line.map(cell).join(",")}\r\n`)], { type: "text/csv" });
  const link = h("a", { href: URL.createObjectURL(file), download: filename });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

export async function downloads(facts) {
  const rows = await rowsOf(facts);
  if (!rows.length) return empty("Every train’s logs are up to date.");
  const columns = {
    Train: (row) => trainLink(facts, row.train),
    "Last log": (row) => (row.day ? when(row.day) : badge("No logs yet", "warn")),
    "#Behind": (row) => (row.day ? days(row.age) : "–"),
    "#Last risk": ({ last }) =>
      last ? [chance(last.risk), pastRateOnly(last) && h("div", { class: "hint" }, "past rate only")] : "not known",
  };
  return [
    hint("The older the logs and the higher the last risk, the sooner."),
    table(rows, columns, { step: 8 }),
    h("div", { class: "list-foot" }, action("Download CSV", async () => save(rows, `${facts.fleet}-logs-due.csv`))),
  ];
}
