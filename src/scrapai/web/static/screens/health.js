// The Health tab: what is wrong, how the runs have gone, and what they changed.

import { barChart, rateBars } from "../charts.js";
import { h } from "../dom.js";
import {
  capitalized,
  count,
  duration,
  moment,
  number,
  pageLink,
  percent,
  prose,
  value,
  valueText,
  when,
} from "../format.js";
import { pager, resultsOf } from "../pager.js";
import { badge, button, card, empty, notice, table } from "../ui.js";
import { heldCard, repairCard } from "./held.js";
import { findingText, isBusy } from "./status.js";

const PLOTTED_RUNS = 30;
const ADVICE = { unreachable: "They are listed below, under Failed URLs." };
const CHANGE_TONES = { added: "good", changed: "accent", gone: "" };

export async function healthTab(tab) {
  const { api, spider } = tab;
  if (!spider.last_run && !spider.findings.length) {
    return h(
      ".card",
      empty(
        "play",
        "This spider has not run yet",
        "Press Run, and its items and their health will appear here.",
      ),
    );
  }
  // These load by themselves, and need not wait for the plots.
  const lists = [h(".pair", changesCard(tab), failuresCard(tab)), runsCard(tab)];
  const { results } = await api.get("runs", { limit: PLOTTED_RUNS });
  const ended = results
    .filter(({ run }) => run.kind !== "accept" && ["complete", "limited"].includes(run.state))
    .reverse();
  const mayMend = spider.findings.some(
    (one) => one.broken && !["overdue", "outbox", "unfinished", "failed"].includes(one.kind),
  );
  if (!ended.length && isBusy(spider)) {
    return h(
      ".card",
      empty(
        "clock",
        "The first crawl is under way",
        "Its items can already be seen in the Items tab.",
      ),
    );
  }
  return h(
    ".stack",
    spider.findings.map(findingNotice),
    mayMend && repairCard(tab),
    (spider.held || spider.findings.some((one) => one.kind === "suspect")) && heldCard(tab),
    ended.length > 0 && h(".pair", itemsCard(ended), fillRatesCard(ended)),
    lists,
  );
}

function findingNotice(finding) {
  // The library's advice for these names commands, where this screen has buttons.
  const isHeld = finding.message.startsWith("held: ");
  const advice = isHeld
    ? "The last good values stay current until you repair the spider or accept the new ones."
    : (ADVICE[finding.kind] ?? finding.advice);
  return notice(
    finding.broken ? "bad" : "warn",
    h("strong", prose(findingText(finding))),
    advice && h("p", prose(advice)),
  );
}

function itemsCard(reports) {
  const bars = reports.map(({ run }) => ({
    value: run.items,
    at: run.updated_at,
    tone: run.held ? "bad" : run.is_full ? "accent" : "partial",
    title: `Run ${run.id}, ${moment(run.updated_at)}: ${count(run.items, "item")}`,
  }));
  const keys = [
    ["accent", "Full crawl"],
    ["partial", "Other run"],
    ["bad", "Held"],
  ];
  const used = keys.filter(([tone]) => bars.some((bar) => bar.tone === tone));
  const legend = h(
    ".legend",
    used.map(([tone, text]) => h(`span.${tone}`, text)),
  );
  return card(["Items by run", legend], h(".padded", barChart("Items by run", bars)));
}

function fillRatesCard(reports) {
  const latest = reports.findLast((one) => Object.keys(one.fill_rates).length)?.fill_rates ?? {};
  const isOnly = Object.keys(latest).length === 1;
  const rows = Object.entries(latest).flatMap(([callback, fields]) =>
    Object.entries(fields).map(([field, now]) => {
      const rates = reports.map((one) => one.fill_rates[callback]?.[field]);
      const best = Math.max(...rates.map((rate) => rate ?? 0));
      const bars = rates.map((rate, index) => ({
        value: rate,
        tone: rate <= best / 2 && best ? "bad" : "accent",
        title: `Run ${reports[index].run.id}: ${rate === undefined ? "not read" : percent(rate)}`,
      }));
      const name = isOnly ? field : `${callback}.${field}`;
      const plot = rateBars(`${name}: ${bars.map((bar) => bar.title).join(", ")}`, bars);
      return [
        h("code", { title: name }, name),
        plot,
        h(`span.right.${now <= best / 2 && best ? "bad" : ""}`, percent(now)),
      ];
    }),
  );
  const plots = h(".rates", { tabindex: 0, role: "group", "aria-label": "Fill rates" }, rows);
  return card(
    ["Fill rates by run", h("span.quiet", "Items that have a value")],
    rows.length ? plots : empty("table", "No fields were read"),
  );
}

function changesCard({ api, signal }) {
  const period = h("span.quiet");
  const { element } = pager({
    label: "changes",
    size: 6,
    signal,
    async load(cursor, limit, own) {
      const page = await api.get("changes", { cursor, limit }, own);
      period.textContent = page.period;
      return { rows: page.changes, next: page.next };
    },
    draw: (changes) => h("ul.rows", changes.map(changeRow)),
    whenEmpty: () => empty("check", "Nothing changed", "No item was added, changed or taken away."),
  });
  return card(["Changes", period], element);
}

function changeRow({ change, url, values, fields }) {
  const title = Object.values(values).find((one) => typeof one === "string" && one);
  const differences = fields
    .slice(0, 3)
    .map((one) =>
      h(
        "small",
        h("code", one.field),
        " ",
        h("del", value(one.old)),
        " → ",
        h("ins", value(one.new)),
      ),
    );
  const about = h(
    "div",
    h("span", title ? valueText(title) : pageLink(url)),
    fields.length ? differences : h("small", pageLink(url)),
  );
  return h("li", about, badge(capitalized(change), CHANGE_TONES[change]));
}

function failuresCard({ api, signal, refresh, spider }) {
  const row = ({ url, reason, state }) =>
    h(
      "li",
      h("div", pageLink(url), h("small", reason)),
      badge(capitalized(state), state === "missing" ? "" : "warn"),
    );
  const { element } = pager({
    label: "failed URLs",
    size: 6,
    signal,
    load: resultsOf(api, "failed-urls"),
    draw: (failed) => h("ul.rows", failed.map(row)),
    whenEmpty: () => empty("check", "No page failed", "The last crawl gave up on none."),
  });
  const retry = () => api.post("runs", {}, { retry_failed: true }).then(refresh);
  return card(
    [
      "Failed URLs",
      spider.last_run?.pages_failed > 0 && button("Retry them", retry, { kind: "small" }),
    ],
    element,
  );
}

function runsCard({ api, signal }) {
  const row = ({ run }) =>
    h(
      "tr",
      h("td", `${capitalized(run.kind)} ${run.id}`),
      h(
        "td",
        run.held
          ? badge("Held", "bad")
          : badge(capitalized(run.state), run.state === "complete" ? "good" : ""),
      ),
      h("td", when(run.started_at)),
      h("td.right", duration(run.seconds)),
      [run.items, run.added, run.changed, run.gone, run.pages_failed].map((one) =>
        h(`td.right.${one ? "" : "quiet"}`, number(one)),
      ),
    );
  const headings = [
    "Run",
    "State",
    "Started",
    "#Took",
    "#Items",
    "#Added",
    "#Changed",
    "#Gone",
    "#Failed",
  ];
  const { element } = pager({
    label: "runs",
    size: 8,
    signal,
    load: resultsOf(api, "runs"),
    draw: (reports) => table("Runs", headings, reports.map(row)),
    whenEmpty: () => empty("play", "No runs yet"),
  });
  return card("Runs", element);
}
