// Choosing files, trying how they read, and storing them.

import { finished, path, request } from "../../api.js";
import { action, failure, field, fill, h, hint, select } from "../../dom.js";
import { KINDS } from "./kinds.js";
import { mapping } from "./mapping.js";
import { columnsIn, reworded } from "./refusal.js";
import { counts, rejectedRows, sample } from "./result.js";

const PAUSE_MS = 250;
const NO_SUCH_COLUMN = "#999999";

const named = (files) => (files.length > 3 ? `${files.length} files` : files.map((file) => file.name).join(", "));

function send(fleet, kind, files, query) {
  const body = new FormData();
  for (const file of files) body.append("file", file);
  return request("POST", path("fleets", fleet.name, kind), { query, body });
}

/** The mapping beside its dry run. `stored(result)` is called once the files are in. */
function trial(fleet, kind, files, stored) {
  const outcome = h("div", { "aria-live": "polite" });
  const controls = mapping(kind, check);
  const dryRun = async (options) => finished(await send(fleet, kind, files, { ...options, dry_run: true }));
  const fieldset = h("fieldset", null, controls.element);
  let latest = 0;
  let running = Promise.resolve();

  async function store(options, follow) {
    fieldset.disabled = true;
    try {
      stored(await follow(await send(fleet, kind, files, options)));
    } finally {
      fieldset.disabled = false;
    }
  }

  async function read() {
    const options = controls.options();
    try {
      const result = await dryRun(options);
      controls.showColumns(Object.keys(result.columns), result.columns);
      const button = action("Store", (follow) => store(options, follow), { class: "primary" });
      return [h("h3", null, "Not stored yet"), counts(result), sample(result.preview), h("p", null, button)];
    } catch (error) {
      if (error.status !== 422) return [failure(error), h("button", { type: "button", onclick: check }, "Try again")];
      // Only the refusal for a missing column lists the file's columns, so any other is followed by that one.
      const askForColumns = () => dryRun({ ...options, ignore: NO_SUCH_COLUMN }).then(() => null, columnsIn);
      const names = columnsIn(error) ?? (controls.hasColumns() ? null : await askForColumns());
      if (names) controls.showColumns(names);
      return [h("h3", null, "Not readable yet"), failure(reworded(error))];
    }
  }

  // A dry run sends the whole file, so only one runs at a time, and only for the latest choices.
  function check() {
    const turn = ++latest;
    fill(outcome, h("p", { class: "loading" }, h("progress", { "aria-label": "Reading" }), " Reading…"));
    setTimeout(() => {
      running = running.then(async () => {
        const content = turn === latest && outcome.isConnected && (await read());
        if (turn === latest) fill(outcome, content);
      });
    }, PAUSE_MS);
  }

  check();
  return h("div", { class: "trial" }, fieldset, outcome);
}

export function uploader(fleet, changed) {
  let files = [];
  const stage = h("div");
  const needs = hint();
  const kinds = Object.entries(KINDS).map(([name, { title }]) => [name, title]);
  const kind = select({ onchange: () => choose(files) }, kinds);
  const input = h("input", { type: "file", multiple: true, class: "unseen", onchange: () => choose([...input.files]) });

  function choose(some) {
    files = some;
    // Or else choosing the same file again, once it is mended, would go unnoticed.
    input.value = "";
    fill(needs, `Needs ${KINDS[kind.value].needs}. CSV, Excel, JSON, Parquet, or a zip of them.`);
    if (!files.length) return;
    const cancel = () => {
      files = [];
      fill(stage);
      input.focus();
    };
    const title = h("p", null, h("strong", null, named(some)), " ", h("button", { onclick: cancel }, "Cancel"));
    fill(stage, title, trial(fleet, kind.value, some, (result) => showStored(some, result)));
  }

  function showStored(some, result) {
    changed();
    // The next files may have been chosen while these were being stored.
    if (some !== files) return;
    files = [];
    const title = h("h3", { class: "good", tabindex: -1 }, `✓ Stored ${named(some)}`);
    const rejected = result.rejected > 0 && [h("h3", null, "Rejected rows"), rejectedRows(fleet, result.upload)];
    fill(stage, title, counts(result), rejected);
    title.focus();
  }

  const hover = (isOver) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", isOver);
    if (event.type === "drop" && event.dataTransfer.files.length) choose([...event.dataTransfer.files]);
  };
  const zone = h(
    "label",
    { class: "drop", ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) },
    input,
    h("span", null, h("u", null, "Choose files"), " or drop them here"),
  );
  choose([]);
  return [h("div", { class: "fields" }, field("Kind of file", kind), zone), needs, stage];
}
