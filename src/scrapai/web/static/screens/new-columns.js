// The dialogs that add a virtual column, and the time scraped.

import { h } from "../dom.js";
import { ask, checkbox, labelled } from "../ui.js";

/** `add(name, field)` throws if the name is taken. */
export function askForVirtualColumn(sources, add, chosen) {
  const name = h("input", { required: true });
  const separator = h("input", { value: " " });
  // In the order in which they were ticked.
  const ticked = new Set(sources.filter((one) => one === chosen));
  const boxes = sources.map((one) =>
    checkbox(one, {
      checked: ticked.has(one),
      onchange: () => ticked.delete(one) || ticked.add(one),
    }),
  );
  const body = [
    labelled("Name", name),
    h("fieldset", h("legend", "Made from the raw values of"), boxes),
    labelled("Separator", separator, "Goes between them. It is one space unless you change it."),
  ];
  ask("Add a virtual column", body, "Add column", () => {
    if (!ticked.size) throw new Error("Choose at least one column.");
    add(name.value.trim(), {
      from: [...ticked],
      ...(separator.value === " " ? {} : { separator: separator.value }),
    });
  });
}

export function askForTimeScraped(add) {
  const name = h("input", { required: true, value: "time_scraped" });
  const format = h("input", { value: "%Y-%m-%d %H:%M:%S", required: true });
  const timezone = h("input", {
    value: Intl.DateTimeFormat().resolvedOptions().timeZone,
    required: true,
  });
  const body = [
    labelled("Name", name),
    labelled("Format", format),
    labelled("Time zone", timezone),
  ];
  ask("Add the time scraped", body, "Add column", () => {
    const step = { type: "format_datetime", format: format.value, timezone: timezone.value };
    add(name.value.trim(), { page: "scraped_at", processors: [step] });
  });
}
