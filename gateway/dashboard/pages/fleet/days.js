// Days as YYYY-MM-DD. They are counted in UTC, so that the browser's own zone never shifts one.

import { h, number } from "../../dom.js";

export const DAY_MS = 86_400_000;
/** The API refuses any day outside these. */
const [EARLIEST, LATEST] = ["1900-01-01", "2099-12-31"];

export const addDays = (day, count) => new Date(Date.parse(day) + count * DAY_MS).toISOString().slice(0, 10);
export const daysBetween = (first, last) => (Date.parse(last) - Date.parse(first)) / DAY_MS;
export const dayOf = (time) => [EARLIEST, time.slice(0, 10), LATEST].sort()[1];
export const days = (count) => `${number(count)} ${count === 1 ? "day" : "days"}`;
/** The fleet's clock time without its offset, which is how a chart's axis must get it. */
export const clock = (time) => time.replace(/(Z|[+-]\d\d:\d\d)$/, "").replace("T", " ");
/** A day without a time lasts until its end. */
export const clockEnd = (time) => (time.length === 10 ? `${time} 23:59:59` : clock(time));
export const dayInput = (attributes) => h("input", { type: "date", min: EARLIEST, max: LATEST, ...attributes });
