// The names of cases and records, and the table in which records are shown.

import { badge, h, number, table, words } from "../../dom.js";
import { period, trainLink } from "../data/parts.js";

export const CASE_KINDS = {
  failure: "Failure",
  unnecessary_layover: "Unnecessary layover",
  unreported_repair: "Unreported repair",
  unconfirmed_report: "Unconfirmed report",
};
export const SOURCES = { report: "Report", order: "Order", failure: "Confirmed failure", code: "Log event" };

const aside = (...parts) => h("div", { class: "hint" }, parts.filter(Boolean).join(" · "));

/** With `fleet`, each record's train is shown too. */
export const recordTable = (records, { fleet, step }) =>
  table(
    records,
    {
      ...(fleet && { Train: (one) => trainLink(fleet, one.train) }),
      Day: (one) => period(one.day, one.end),
      Record: (one) => [SOURCES[one.source], aside(one.id, one.type && words(one.type))],
      Text: (one) => [
        h("span", { class: "breakable" }, one.text ?? one.component),
        one.negated && [" ", badge("says nothing was wrong", "warn")],
        aside(one.matched_by, one.cost != null && `cost ${number(one.cost)}`),
      ],
    },
    { step },
  );
