// One spider: its heading, its live progress, and the tab that is chosen.

import { poll, spiderApi } from "../api.js";
import { fill, h } from "../dom.js";
import { capitalized, count, duration, number, pageLink, prose } from "../format.js";
import { facts, later, notice } from "../ui.js";
import { healthTab } from "./health.js";
import { itemsTab } from "./items.js";
import { parserTab } from "./parser.js";
import { isBusy, nextRun, progressBar, spiderActions, spiderHref, statusBadge } from "./status.js";

const TABS = new Map([
  ["", ["Health", healthTab]],
  ["items", ["Items", itemsTab]],
  ["parser", ["Parser", parserTab]],
]);

export async function spiderScreen(context, reference, tab) {
  const { signal } = context;
  const api = spiderApi(reference, signal);
  let spider = await api.get("");
  const [heading, progress, body] = [h("header.title"), h("div"), h("div")];
  const [, makeTab] = TABS.get(tab) ?? TABS.get("");
  const outcome = () => JSON.stringify([spider.findings, isBusy(spider) || spider.last_run]);

  const refresh = poll(
    signal,
    async () => {
      const [before, outcomeBefore] = [JSON.stringify(spider), outcome()];
      spider = await api.get("");
      if (JSON.stringify(spider) !== before) drawHeading();
      if (outcome() !== outcomeBefore && !isBusy(spider)) onRunEnd();
    },
    () => isBusy(spider),
  );

  function drawHeading() {
    const next =
      spider.active && spider.next_run ? ["Next run ", nextRun(spider)] : nextRun(spider);
    const site = spider.url && pageLink(spider.url, { whole: true });
    fill(
      heading,
      h(
        "div",
        h(".named", h("h1", spider.name), statusBadge(spider)),
        facts(site, count(spider.items, "item"), next),
      ),
      h(".actions", spiderActions(spider, refresh, false)),
    );
    fill(progress, progressOf(spider));
  }

  // A tab that holds the user's input says for itself what the end of a run means to it.
  let onRunEnd = drawTab;
  function drawTab() {
    const whenRunEnds = (action) => (onRunEnd = action);
    fill(
      body,
      later(() => makeTab({ context, signal, api, spider, refresh, whenRunEnds })),
    );
  }

  drawHeading();
  drawTab();
  const links = [...TABS].map(([key, [label, make]]) =>
    h(
      "a",
      { href: spiderHref(spider, key), "aria-current": make === makeTab ? "page" : null },
      label,
    ),
  );
  return h(".screen", heading, h("nav.tabs", { "aria-label": "Spider" }, links), progress, body);
}

function progressOf(spider) {
  const run = spider.last_run;
  if (run?.state === "interrupted") {
    const why = run.note ? ` (${run.note})` : "";
    return notice("warn", prose(`Run ${run.id} stopped early${why}. Run the spider to resume it.`));
  }
  if (!isBusy(spider)) return null;
  const text = facts(
    `${number(run.pages_settled)} of ${count(run.pages_queued, "page")}`,
    count(run.items, "item"),
    run.pages_failed && `${number(run.pages_failed)} failed`,
    duration(run.seconds),
  );
  return h(".card.live", h("div", h("strong", capitalized(run.state)), text), progressBar(run));
}
