// Held values beside the good ones, and the repair that is on offer.

import { h } from "../dom.js";
import { pageLink, prose, value } from "../format.js";
import { pager, resultsOf } from "../pager.js";
import { ask, button, card, empty, later, table, toast } from "../ui.js";

const ABSENCES = {
  absent: "Gone from the site",
  suspect: "The page no longer shows it",
  new: "A new item",
  copy: "A new item",
};
const same = (a, b) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);

export function heldCard({ api, signal, refresh }) {
  const { element } = pager({
    label: "held items",
    size: 5,
    signal,
    load: resultsOf(api, "held"),
    draw: (items) =>
      table(
        "Held items",
        ["Page", "Field", "Last good value", "Held value"],
        items.map(heldRows),
        "held",
      ),
    whenEmpty: () => empty("check", "No items are held"),
  });
  const warning =
    "They replace the last good values and become the baseline. Items that have vanished are marked as gone.";
  const accept = () =>
    ask("Accept the held values?", h("p", warning), "Accept", async () => {
      await api.post("accept");
      toast("The held values are now current.");
      await refresh();
    });
  return card(["Held data", button("Accept held values", accept, { kind: "small" })], element);
}

function heldRows({ kind, url, good, held }) {
  if (!good || !held) {
    const cells = [good, held].map((values) =>
      h("td", values ? value(values) : h("span.nothing", ABSENCES[kind])),
    );
    return h("tr", h("td", pageLink(url)), h("td.quiet", "Whole item"), cells);
  }
  const names = Object.keys({ ...good, ...held }).filter((name) => !same(good[name], held[name]));
  return names.map((name, index) =>
    h(
      "tr",
      !index && h("td", { rowspan: names.length }, pageLink(url)),
      h("td", h("code", name)),
      h("td", h("span.kept", value(good[name]))),
      h("td", h("span.doubted", value(held[name]))),
    ),
  );
}

// A search for a repair can take minutes, so coming back to a spider does not begin another.
const proposals = new Map();

async function propose(api, spider) {
  const key = JSON.stringify([spider.id, spider.last_run, await api.get("config")]);
  if (!proposals.has(key)) proposals.set(key, api.post("repair"));
  try {
    return await proposals.get(key);
  } catch (error) {
    proposals.delete(key);
    throw error;
  }
}

export function repairCard({ api, spider, refresh }) {
  async function restore({ needs_crawl: needsCrawl }) {
    await api.post(needsCrawl ? "runs" : "reparse");
    toast(
      needsCrawl
        ? "Repaired. A crawl will restore the items."
        : "Repaired. The items are rebuilt from the stored pages.",
    );
    await refresh();
  }
  const apply = async () => restore(await api.post("repair", { apply: true }));
  async function proposal() {
    const repair = await propose(api, spider);
    if (repair.needs_reparse) {
      const text = "The config has changed since the last run.";
      return empty(
        "check",
        "Nothing more to repair",
        text,
        button("Rebuild the items", () => restore(repair), { kind: "primary" }),
      );
    }
    if (!repair.findings.length)
      return empty(
        "check",
        "The config is not to blame",
        "On the stored pages, its fields and links work as they did.",
      );
    const canApply = repair.findings.some((finding) => finding.new);
    return h(
      ".padded.stack",
      repair.findings.map(findingView),
      canApply && h("div", button("Apply repair", apply, { kind: "primary", symbol: "check" })),
    );
  }
  return card("Proposed repair", later(proposal, "Looking for a repair in the stored pages…"));
}

function findingView(finding) {
  const about = h("p", h("code", finding.path), `: ${finding.problem}. `);
  if (!finding.new)
    return h("div", about, h("p.quiet", prose(`No safe repair: ${finding.reason}.`)));
  about.append(
    h(
      "span.quiet",
      `With this change, ${finding.agreeing} of ${finding.compared} ${finding.unit} agree with the last good run.`,
    ),
  );
  const line = (tag, sign, key, shown) => h(tag, `${sign} "${key}": ${JSON.stringify(shown)}`);
  const lines = Object.keys({ ...finding.old, ...finding.new }).map((key) => {
    const [before, after] = [finding.old[key], finding.new[key]];
    if (same(before, after)) return line("span", " ", key, after);
    return [
      before !== undefined && line("del", "-", key, before),
      after !== undefined && line("ins", "+", key, after),
    ];
  });
  return h(".stack.tight", about, h(".diff", lines));
}
