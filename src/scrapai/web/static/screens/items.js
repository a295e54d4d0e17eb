// The Items tab: a table to search, filter, page through and export.

import { debounce, fill, h } from "../dom.js";
import { pageLink, value, when } from "../format.js";
import { pager } from "../pager.js";
import {
  ask,
  badge,
  button,
  checkbox,
  empty,
  hidden,
  labelled,
  searchBox,
  segmented,
  select,
  table,
} from "../ui.js";
import { showItem } from "./item.js";

const MOST_COLUMNS = 40;
const SIGNS = [
  ["=", "is"],
  ["!=", "is not"],
  ["~", "contains"],
  ["<", "is less than"],
  ["<=", "is at most"],
  [">", "is more than"],
  [">=", "is at least"],
];
const FORMATS = [
  ["csv", "CSV"],
  ["xlsx", "Excel"],
  ["json", "JSON"],
  ["jsonl", "JSON Lines"],
  ["parquet", "Parquet"],
];

export function itemsTab({ api, signal, whenRunEnds }) {
  const search = { text: "", where: [], presence: "all" };
  const fields = new Set();
  const chips = h(".chips");
  const { element, reload } = pager({
    label: "items",
    size: 25,
    signal,
    async load(cursor, limit, own) {
      const page = await api.get("items", { ...search, cursor, limit }, own);
      for (const item of page.items) for (const name of Object.keys(item.values)) fields.add(name);
      return { rows: page.items, next: page.next };
    },
    draw: (items) => itemTable(items, api),
    whenEmpty: () =>
      search.text || search.where.length || search.presence !== "all"
        ? empty("search", "No item matches", "Try another search, or fewer filters.")
        : empty("table", "No items yet", "Run the spider, and they will appear here."),
  });
  whenRunEnds(reload);

  function change(keys) {
    Object.assign(search, keys);
    const drop = (condition) => change({ where: search.where.filter((one) => one !== condition) });
    fill(
      chips,
      search.where.map((one) =>
        button(one, () => drop(one), {
          kind: "small",
          symbol: "close",
          "aria-label": `Remove the filter ${one}`,
        }),
      ),
    );
    reload();
  }

  const oninput = debounce((event) => change({ text: event.target.value.trim() }), 150);
  const addFilter = () =>
    askForFilter([...fields], (condition) =>
      change({ where: [...new Set([...search.where, condition])] }),
    );
  const toolbar = h(
    ".toolbar",
    searchBox("Search items", { oninput, maxlength: 1000 }),
    segmented(
      "Items to show",
      [
        ["all", "All"],
        ["current", "Current"],
        ["gone", "Gone"],
      ],
      "all",
      (presence) => change({ presence }),
    ),
    button("Filter", addFilter, { symbol: "plus" }),
    chips,
    button("Export", () => askToExport(api), { symbol: "download", kind: "last" }),
  );
  return h(".card", toolbar, element);
}

function itemTable(items, api) {
  const names = [...new Set(items.flatMap((item) => Object.keys(item.values)))].slice(
    0,
    MOST_COLUMNS,
  );
  const isNumeric = (name) => items.some(({ values }) => typeof values[name] === "number");
  const numeric = new Set(names.filter(isNumeric));
  const rows = items.map((item) => {
    const open = () => showItem(api, item);
    const onclick = (event) =>
      !event.target.closest("a, button") && getSelection().isCollapsed && open();
    return h(
      "tr.opens",
      { onclick },
      h(
        "td.opener",
        button(`History of item ${item.id}`, open, { symbol: "right", iconOnly: true }),
      ),
      names.map((name) => h(`td.${numeric.has(name) ? "right" : ""}`, value(item.values[name]))),
      h("td", pageLink(item.url)),
      h("td.quiet", item.gone_at ? badge("Gone") : when(item.scraped_at)),
    );
  });
  const headings = names.map((name) => (numeric.has(name) ? `#${name}` : h("span", name)));
  return table("Items", [hidden("History"), ...headings, "Page", "Last seen"], rows, "data");
}

function askForFilter(names, add) {
  const field = h("input", {
    list: "field-names",
    required: true,
    placeholder: names[0],
    autocomplete: "off",
  });
  const [sign, wanted] = [select({}, SIGNS), h("input")];
  const body = [
    labelled("Field", field),
    h(
      "datalist",
      { id: "field-names" },
      names.map((name) => h("option", { value: name })),
    ),
    labelled("Condition", sign),
    labelled("Value", wanted, "Leave it blank to ask whether the field is empty."),
  ];
  ask("Filter the items", body, "Add filter", () =>
    add(`${field.value} ${sign.value} ${wanted.value}`.trim()),
  );
}

function askToExport(api) {
  const format = select({}, FORMATS);
  const current = checkbox("Leave out the items that are gone from the site", {});
  const body = [
    h("p.quiet", "The file has all the spider's items, whatever the search."),
    labelled("Format", format),
    current,
  ];
  ask("Export the items", body, "Download", async () => {
    const query = { format: format.value, current: current.control.checked };
    const { ticket } = await api.post("export-ticket", query);
    h("a", { href: api.url("export", { ...query, ticket }), download: "" }).click();
  });
}
