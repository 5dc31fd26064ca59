// What a fleet holds, and what looks wrong with it.

import { h, hint, number, percent, table, when } from "../../dom.js";
import { KINDS } from "./kinds.js";
import { fold, period, trainLink } from "./parts.js";

export const holdings = (report) =>
  table(report.coverage, {
    Kind: (one) => KINDS[one.kind].title,
    "#Records": (one) => number(one.records),
    Days: (one) => period(one.first_day, one.last_day),
  });

const finding = (title, rows, columns) =>
  rows.length > 0 && fold(`${title} (${number(rows.length)})`, table(rows, columns, { step: 10 }));

export function quality(fleet, report) {
  const Train = (one) => trainLink(fleet, one.train);
  const worstBy = (name) => report.trains.filter((one) => one[name]).sort((a, b) => b[name] - a[name]);
  const findings = [
    finding("Train ids that look wrong", report.suspect_ids, {
      Train,
      "#Records": (one) => number(one.records),
      Why: (one) => one.reason,
    }),
    finding("Trains without logs", report.trains_without_logs, { Train: (train) => trainLink(fleet, train) }),
    finding("Trains whose logs are behind", worstBy("days_since_last_log"), {
      Train,
      "#Days behind": (one) => number(one.days_since_last_log),
      "Last day": (one) => when(one.last_day),
    }),
    finding("Trains with gaps in their logs", worstBy("gap_days"), {
      Train,
      "#Days missing": (one) => number(one.gap_days),
      "Longest gap": ({ gaps: [gap] }) => period(gap?.first_day, gap?.last_day),
    }),
    finding("Codes new in the last 30 days", report.new_codes, {
      Code: (one) => one.code,
      "#Events": (one) => number(one.events),
      "First seen": (one) => when(one.first_day),
    }),
    finding("Codes without a description", report.codes_without_description, { Code: (code) => code }),
    finding("Variables that never change", report.constant_variables, { Variable: (name) => name }),
  ].filter(Boolean);
  const share = report.share_of_days_with_records;
  const silence = report.silent_days === "missing" ? "missing data" : "a normal day";
  return [
    findings.length ? findings : h("p", null, "Nothing looks wrong."),
    share != null && hint(`Trains have records on ${percent(share)} of their days. A day without counts as ${silence}.`),
  ];
}
