// The tables of the Parser tab: one column after each step, and whole records.

import { h } from "../dom.js";
import { exactValue, pageLink, value } from "../format.js";
import { empty, table } from "../ui.js";
import { traceOf } from "./columns.js";

export function stepsTable(records, column) {
  const traced = records
    .map((record) => [record, traceOf(record, column)])
    .filter(([, trace]) => trace);
  if (!traced.length)
    return empty(
      "table",
      "No record has this column",
      "Try more records, or crawl the site first.",
    );
  const rows = traced.map(([record, { raw, steps, problems }]) => {
    const cells = [raw, ...steps.map((step) => step.value)].map((one, index, all) => {
      const isSame = index > 0 && JSON.stringify(one) === JSON.stringify(all[index - 1]);
      return h(
        `td.${index === all.length - 1 ? "result" : isSame ? "unchanged" : ""}`,
        exactValue(one),
      );
    });
    cells.at(-1).append(...problems.map((problem) => h("small.warn", problem)));
    return h("tr", cells, h("td", pageLink(record.url)));
  });
  const headings = traced[0][1].steps.map((step) => `→ ${step.processor}`);
  return table(
    `Values of ${column.name} after each step`,
    ["Raw value", ...headings, "Page"],
    rows,
    "trace",
  );
}

export function recordsTable(records) {
  if (!records.length) return empty("table", "This config gives no records");
  const names = [...new Set(records.flatMap((record) => Object.keys(record.item)))];
  const rows = records.map(({ item, url, note }) =>
    h(
      "tr",
      names.map((name) => h("td", value(item[name]))),
      h("td", pageLink(url), note && h("small.warn", note)),
    ),
  );
  return table("Records", [...names.map((name) => h("span", name)), "Page"], rows, "data");
}
