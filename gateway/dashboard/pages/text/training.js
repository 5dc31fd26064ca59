// The form that trains a classifier from a file.

import { path, request } from "../../api.js";
import { card, field, form, h, hint, number } from "../../dom.js";

function summary({ classifier, version, rows, skipped, rejections }) {
  const left = rows.read - rows.learned;
  return [
    h(
      "p",
      null,
      `Version ${version} of “${classifier}” learned from ${number(rows.learned)} records, and is chosen above.`,
      left > 0 && ` Rows without a class or a text, or unreadable: ${number(left)}.`,
    ),
    [...skipped, ...rejections].map((remark) => hint(remark)),
  ];
}

export function training(trained) {
  const fields = [
    field("Name", h("input", { name: "name", required: true, maxlength: 100, size: 14 })),
    field("File of records", h("input", { name: "file", type: "file", required: true })),
    field("Text column", h("input", { name: "text", placeholder: "text", size: 12 })),
    field("Class column", h("input", { name: "label", placeholder: "label", size: 12 })),
  ];
  const submit = async (values, follow) => {
    const named = ["text", "label"].filter((role) => values[role].trim());
    const column = named.map((role) => `${role}:${values[role].trim()}`);
    const where = path("text", "classifiers", values.name.trim(), "train");
    const options = { query: { column, filename: values.file.name }, body: values.file };
    const result = await follow(await request("POST", where, options));
    await trained(result.classifier);
    return summary(result);
  };
  return card(
    "Train a classifier",
    hint(
      "From a CSV or Excel file of records that already have a class. Its other columns are shown with similar cases. ",
      "Under a name that exists, it becomes that classifier's new version.",
    ),
    form(fields, "Train classifier", submit),
  );
}
