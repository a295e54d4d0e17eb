// One item in a side panel: its values, and how they have changed.

import { stepChart } from "../charts.js";
import { fill, h } from "../dom.js";
import { moment, pageLink, value, valueText, when } from "../format.js";
import { dialog, facts, later, select, table } from "../ui.js";

const MOST_CHANGES = 100;

export function showItem(api, item) {
  const title = Object.values(item.values).find((one) => typeof one === "string" && one.trim());
  const about = facts(
    pageLink(item.url),
    ["First seen ", when(item.first_seen)],
    item.gone_at && ["Went ", when(item.gone_at)],
  );
  const values = Object.entries(item.values).map(([name, one]) => [
    h("dt", name),
    h("dd", value(one)),
  ]);
  dialog(
    title ? valueText(title).slice(0, 120) : `Item ${item.id}`,
    "drawer",
    h(
      ".stack",
      about,
      later(async () => history(await api.get(`items/${item.id}`))),
      h("h3", "Values"),
      h("dl", values),
    ),
  );
}

function history({ fields }) {
  const entries = Object.entries(fields);
  const changes = entries
    .flatMap(([name, points]) =>
      points.slice(1).map((point, index) => ({ name, before: points[index], ...point })),
    )
    .sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
  // An item that goes, or comes back, does so in all its fields at once.
  const goesOrReturns = (change) => change.gone || change.before.gone;
  const listed = changes.filter(
    (one, index) => !goesOrReturns(one) || one.at !== changes[index - 1]?.at,
  );
  const rows = listed
    .slice(0, MOST_CHANGES)
    .map((change) =>
      h(
        "tr",
        h("td.quiet", moment(change.at)),
        goesOrReturns(change)
          ? h("td", { colspan: 2 }, change.gone ? "Gone from the site" : "Back on the site")
          : [
              h("td", h("code", change.name)),
              h("td", h("del", value(change.before.value)), " → ", h("ins", value(change.value))),
            ],
      ),
    );
  return h(
    ".stack",
    plot(entries.filter(([, points]) => points.some((point) => point.number !== null))),
    h("h3", "Changes"),
    rows.length
      ? table("Changes", ["When", "Field", "Change"], rows, "data")
      : h("p.quiet", "It has not changed since it was first seen."),
  );
}

function plot(series) {
  if (!series.length) return null;
  const byName = new Map(series.toSorted(([, a], [, b]) => b.length - a.length));
  const place = h("div");
  const draw = (name) => fill(place, stepChart(`History of ${name}`, byName.get(name), Date.now()));
  const choice = select({ "aria-label": "Field to plot", onchange: () => draw(choice.value) }, [
    ...byName.keys(),
  ]);
  draw(choice.value);
  return [h(".spread", h("h3", "History"), choice), place];
}
