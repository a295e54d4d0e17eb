// Every spider, the worst first.

import { call, poll } from "../api.js";
import { sparkline } from "../charts.js";
import { fill, h } from "../dom.js";
import { capitalized, count, number, shortUrl, when } from "../format.js";
import { icon } from "../icons.js";
import { button, empty, hidden, searchBox, table } from "../ui.js";
import {
  findingText,
  isBusy,
  nextRun,
  progressBar,
  spiderActions,
  spiderHref,
  statusBadge,
  toneOf,
} from "./status.js";

const AT_ONCE = 50;
const GROUPS = [
  ["All spiders", "", () => true],
  ["Broken", "bad", (spider) => spider.status === "broken"],
  ["Need attention", "warn", (spider) => spider.status === "needs attention"],
  ["Running", "accent", isBusy],
  ["Paused", "", (spider) => !spider.active],
];
const HEADINGS = ["Spider", "Status", "Trend", "#Items", "Last run", "Next run"];

export async function overviewScreen({ signal }) {
  const load = () => call("GET", "spiders", { query: { wait: false }, signal });
  let spiders = await load();
  let [group, text, shown] = [GROUPS[0], "", AT_ONCE];
  const [total, tiles, list] = [h("p.quiet"), h(".tiles"), h("div")];
  let drawn;

  const refresh = poll(
    signal,
    async () => {
      spiders = await load();
      draw();
    },
    () => spiders.some((spider) => spider.outdated || isBusy(spider)),
  );

  function draw() {
    const found = spiders.filter(
      (spider) =>
        group[2](spider) &&
        `${spider.name} ${spider.project} ${spider.url}`.toLowerCase().includes(text),
    );
    // Drawing anew would lose a selection.
    const state = JSON.stringify([spiders, group[0], text, shown, Math.floor(Date.now() / 60_000)]);
    if (drawn === (drawn = state)) return;
    const items = spiders.reduce((sum, spider) => sum + spider.items, 0);
    const unknown = spiders.filter((spider) => spider.status === "unknown").length;
    total.textContent = unknown
      ? `Checking ${count(unknown, "more spider")}…`
      : `${count(items, "item")} from ${count(spiders.length, "spider")}`;
    fill(tiles, GROUPS.map(tile));
    const more = () => {
      shown += AT_ONCE;
      draw();
    };
    const rows = found.slice(0, shown).map((spider) => row(spider, refresh));
    fill(
      list,
      found.length
        ? table("Spiders", [...HEADINGS, hidden("Actions")], rows, "spiders")
        : nothing(spiders.length),
      found.length > shown &&
        h(
          ".more",
          button(`Show more (${number(found.length - shown)} left)`, more, { "data-key": "more" }),
        ),
    );
  }

  function tile(one) {
    const [label, tone, holds] = one;
    const size = spiders.filter(holds).length;
    const onclick = () => {
      group = one;
      draw();
    };
    const properties = { "aria-pressed": one === group, "data-key": label, onclick };
    return h(
      `button.tile.${size ? tone : ""}`,
      properties,
      h("span", label),
      h("strong", number(size)),
    );
  }

  const oninput = (event) => {
    text = event.target.value.trim().toLowerCase();
    draw();
  };
  draw();
  return h(
    ".screen",
    h(
      "header.title",
      h("div", h("h1", "Spiders"), total),
      h(".actions", searchBox("Search spiders", { oninput }), newSpider()),
    ),
    tiles,
    h(".card", list),
  );
}

function newSpider() {
  return h("a.button.primary", { href: "#/build" }, icon("plus"), "New spider");
}

function nothing(hasSpiders) {
  if (hasSpiders)
    return empty("search", "No spider matches", "Try another search, or another group.");
  const advice =
    "Build one by clicking on a page, or import a config with `scrapai spiders import`.";
  return empty(
    "pointer",
    "No spiders yet",
    advice,
    h("a.button", { href: "#/build" }, "Open the builder"),
  );
}

function row(spider, refresh) {
  const { findings, last_run: run, project } = spider;
  const about =
    spider.status !== "ok" && findings.length
      ? findingText(findings[0])
      : spider.url && shortUrl(spider.url);
  const name = h("a", { href: spiderHref(spider), "data-key": `open:${spider.id}` }, spider.name);
  const isKnown = spider.status !== "unknown";
  return h(
    `tr.${toneOf(spider)}`,
    h(
      "th.name",
      { scope: "row" },
      name,
      project !== "default" && h("span.tag", project),
      h("small", { title: about }, about),
    ),
    h("td.status", statusBadge(spider)),
    h("td.trend", sparkline(spider.trend)),
    h("td.right.items", isKnown && number(spider.items)),
    h(
      "td.last",
      isBusy(spider)
        ? [h("small", capitalized(run.state)), progressBar(run)]
        : isKnown && lastRun(run),
    ),
    h("td.next", isKnown && nextRun(spider)),
    h("td.buttons", spiderActions(spider, refresh, true)),
  );
}

function lastRun(run) {
  if (!run) return h("span.nothing", "Never");
  return [when(run.updated_at), run.state === "interrupted" && h("small", "Interrupted")];
}
