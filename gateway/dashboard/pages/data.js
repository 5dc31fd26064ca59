// Making a fleet, giving it files, and what it then holds.

import { get, list, path, request } from "../api.js";
import { card, empty, field, form, h, hint, loading, to } from "../dom.js";
import { history } from "./data/history.js";
import { checkedName, fold } from "./data/parts.js";
import { holdings, quality } from "./data/quality.js";
import { uploader } from "./data/upload.js";

function newFleet() {
  const zones = ["UTC", ...Intl.supportedValuesOf("timeZone")].map((value) => h("option", { value }));
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const fields = [
    field("Fleet name", h("input", { name: "name", required: true, maxlength: 100 })),
    field("Time zone", h("input", { name: "timezone", required: true, list: "zones", value: here })),
    h("datalist", { id: "zones" }, zones),
  ];
  const make = async (values) => {
    const name = checkedName(values.name, await list("/fleets"), "fleet");
    await request("PUT", path("fleets", name), { body: { timezone: values.timezone.trim() } });
    location.hash = to("data", { fleet: name });
  };
  return [
    form(fields, "Make fleet", make),
    hint("Times in your files are read in this zone. It cannot change once the fleet holds records."),
  ];
}

export function render({ fleet, canWrite }) {
  const title = h("h1", null, "Data");
  if (!fleet && !canWrite) return [title, empty("There is no fleet yet, and this key can only read.")];
  if (!fleet) return [title, card("Make your first fleet", newFleet())];
  const contents = loading(async () => {
    const report = await get(path("fleets", fleet.name, "quality"));
    const held = report.coverage.some((kind) => kind.records);
    const next = h("a", { href: to("truth", { fleet: fleet.name }) }, "Next: say what counts as a failure");
    return h(
      "div",
      { class: "columns" },
      card("What the fleet holds", holdings(report), hint(`Time zone: ${fleet.timezone}`), held && h("p", null, next)),
      card("Quality", held ? quality(fleet, report) : empty("Nothing to check yet.")),
    );
  });
  contents.className = "holdings";
  const changed = () => Promise.all([contents.reload(), uploads.reload()]);
  const uploads = history(fleet, canWrite, changed);
  return [
    title,
    canWrite && card("Add files", uploader(fleet, changed)),
    contents,
    card("Earlier uploads", uploads),
    canWrite && fold("Make another fleet", newFleet()),
  ];
}
