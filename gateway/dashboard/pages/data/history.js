// Earlier uploads.

import { list, path, request } from "../../api.js";
import { action, h, hint, loading, number, table } from "../../dom.js";
import { KINDS } from "./kinds.js";
import { counted, inZone, period, popup } from "./parts.js";
import { rejectedRows } from "./result.js";

const nameOf = (upload) => upload.filename ?? `upload ${upload.id}`;

export function history(fleet, canWrite, changed) {
  function rejected(upload) {
    if (!upload.rejected) return "0";
    const onclick = () => popup(`Rejected rows of ${nameOf(upload)}`, rejectedRows(fleet, upload.id));
    return h("button", { type: "button", onclick }, counted(upload.rejected, "row"));
  }

  function withdrawal(upload) {
    const withdraw = async (follow) => {
      if (!confirm(`Withdraw ${nameOf(upload)}? The fleet becomes what it would be without it.`)) return;
      await follow(await request("DELETE", path("fleets", fleet.name, "uploads", upload.id)));
      await changed();
      box.focus();
    };
    return action("Withdraw", withdraw, { "aria-label": `Withdraw ${nameOf(upload)}` });
  }

  const columns = {
    File: (upload) => [h("span", { class: "breakable" }, nameOf(upload)), hint(KINDS[upload.kind].title)],
    Uploaded: (upload) => [inZone(fleet, upload.uploaded), hint(`by ${upload.uploaded_by}`)],
    Days: (upload) => period(upload.first_day, upload.last_day),
    "#Stored": (upload) => number(upload.stored),
    "#Rejected": rejected,
    ...(canWrite && { Undo: withdrawal }),
  };
  const box = loading(async () =>
    table(await list(path("fleets", fleet.name, "uploads")), columns, { step: 8, none: "No file has been stored yet." }),
  );
  box.tabIndex = -1;
  box.className = "listing";
  return box;
}
