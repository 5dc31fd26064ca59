// A failure type in figures.

import { get } from "../../api.js";
import { hint, number, percent, table } from "../../dom.js";
import { counted, fold, notes, period, tallies, trainLink } from "../data/parts.js";

const whole = (value) => value && Math.round(value);

export async function summary(fleet, where) {
  const found = await get(`${where}/summary`);
  const cost = found.layover_cost > 0 ? `, at a cost of ${number(found.layover_cost)}` : "";
  const worst = table(found.worst_trains, {
    Train: (one) => trainLink(fleet, one.train),
    "#Failures": (one) => number(one.failures),
    "#Unnecessary layovers": (one) => number(one.unnecessary_layovers),
  });
  return [
    notes(found.notes),
    tallies({
      Failures: found.failures,
      "Unnecessary layovers": found.unnecessary_layovers,
      "Unreported repairs": found.unreported_repairs,
      "Unconfirmed reports": found.unconfirmed_reports,
      "Days between failures": whole(found.mean_days_between_failures),
      "km between failures": whole(found.mean_km_between_failures),
      "Days to repair (median)": found.median_days_to_repair,
    }),
    hint(
      found.covered_from && ["Covers ", period(found.covered_from, found.covered_to), ". "],
      found.layover_share > 0 && `${percent(found.layover_share)} of reported workshop visits found nothing${cost}. `,
      found.missed_repairs + found.double_repairs > 0 &&
        `${counted(found.missed_repairs, "missed repair")}, ${counted(found.double_repairs, "double repair")}. `,
      found.pending > 0 && `${counted(found.pending, "case")} pending until later orders arrive.`,
    ),
    found.worst_trains.length > 0 && fold("Trains that fail most", worst),
  ];
}
