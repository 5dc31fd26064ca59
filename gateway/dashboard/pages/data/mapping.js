// The controls that say how a file is to be read.

import { field, fill, h, hint, select, table, words } from "../../dom.js";
import { KINDS } from "./kinds.js";
import { fold } from "./parts.js";

const AUTOMATIC = ["", "automatic"];
const DATES = [["dmy", "day first (31/12/2024)"], ["mdy", "month first (12/31/2024)"], ["ymd", "year first (24/12/31)"]];
const DECIMALS = [["comma", "comma (8,5)"], ["point", "point (8.5)"]];
const TRAIN_FROM = [["", "a column"], ["filename", "the file’s name"], ["sheet", "the sheet’s name"]];
const ENCODINGS = [["utf-8", "UTF-8"], ["cp1252", "Windows-1252"], ["gb18030", "GB18030"]];

/** The API names a column that has no name, or a repeated one, by its position: "#3" or "Text #3". */
const reference = (name) => name.match(/(?:^| )(#\d+)$/)?.[1] ?? name;
const roleName = (role) => (role === "variable" ? "variable’s name" : words(role));

/** The controls stay in place from one reading to the next, so that the keyboard's focus does too. */
export function mapping(kind, onchange) {
  const { roles } = KINDS[kind];
  // In the order of choosing, which is the order in which columns of one role are joined.
  const chosen = new Map();
  let pickers = new Map();
  const columns = h("div");
  const settings = {
    date_format: select(null, [AUTOMATIC, ...DATES]),
    decimal: select(null, [AUTOMATIC, ...DECIMALS]),
    encoding: select(null, [AUTOMATIC, ...ENCODINGS]),
    train_from: select(null, TRAIN_FROM),
    sheet: h("input", { placeholder: "all", maxlength: 200, size: 12 }),
    header: h("input", { placeholder: roles.slice(0, 3).join(","), size: 30 }),
  };
  const given = roles.filter((role) => role !== "odometer_km").map((role) => [role, h("input", { maxlength: 180 })]);

  function picker(name) {
    const choose = ({ target }) => {
      chosen.delete(name);
      if (target.value) chosen.set(name, target.value);
    };
    const options = [AUTOMATIC, ...roles.map((role) => [role, roleName(role)]), ["ignored", "leave out"]];
    return select({ "aria-label": `Role of ${name}`, onchange: choose }, options, chosen.get(name));
  }

  /** `found` has each column's role, where the file could be read. */
  function showColumns(names, found = {}) {
    if (names.length !== pickers.size || names.some((name) => !pickers.has(name))) {
      // A choice stays in sight even if its column is gone, since it could not be undone otherwise.
      pickers = new Map([...names, ...chosen.keys()].map((name) => [name, picker(name)]));
      const cells = { Column: ([name]) => name, Role: ([, control]) => control };
      fill(columns, pickers.size > 0 && table([...pickers], cells, { step: 25 }));
    }
    for (const [name, control] of pickers) {
      const isKnown = Object.hasOwn(found, name) && !chosen.has(name);
      control.options[0].text = isKnown ? `${words(found[name])} (automatic)` : "automatic";
    }
  }

  function options() {
    const pairs = [...chosen].map(([name, role]) => [role, reference(name)]);
    return {
      ...Object.fromEntries(Object.entries(settings).map(([name, control]) => [name, control.value.trim()])),
      column: pairs.filter(([role]) => role !== "ignored").map((pair) => pair.join(":")),
      ignore: pairs.filter(([role]) => role === "ignored").map(([, name]) => name),
      set: given.filter(([, input]) => input.value.trim()).map(([role, input]) => `${role}:${input.value}`),
    };
  }

  const fields = (...children) => h("div", { class: "fields" }, children);
  const element = h(
    "div",
    { class: "mapping", onchange },
    h("h3", null, "How it is read"),
    columns,
    hint("To join a date and a time, give both the same role, the date first."),
    fields(field("Date format", settings.date_format), field("Decimal mark", settings.decimal)),
    fold(
      "A value that the file lacks",
      fields(given.map(([role, input]) => field(`${roleName(role)} of every row`, input))),
    ),
    fold(
      "Sheet, encoding and more",
      fields(
        field("Sheet", settings.sheet),
        field("Encoding", settings.encoding),
        kind !== "codes" && field("Take the train from", settings.train_from),
        field("Column names, if there is no header row", settings.header),
      ),
    ),
  );
  return { element, options, showColumns, hasColumns: () => pickers.size > 0 };
}
