// A spider's state and the actions on it, as both the overview and its own screen show them.

import { spiderApi } from "../api.js";
import { h } from "../dom.js";
import { capitalized, when } from "../format.js";
import { badge, button } from "../ui.js";

const STATUSES = {
  broken: ["Broken", "bad"],
  "needs attention": ["Needs attention", "warn"],
  "never run": ["Never run", ""],
  unknown: ["Checking…", ""],
  ok: ["Healthy", "good"],
};

export const isBusy = (spider) => ["running", "queued"].includes(spider.last_run?.state);
export const toneOf = (spider) => STATUSES[spider.status][1];

export function spiderHref({ project, name }, tab = "") {
  return `#/spiders/${encodeURIComponent(project)}/${encodeURIComponent(name)}${tab && "/"}${tab}`;
}

export function statusBadge(spider) {
  const isUntried = spider.status === "ok" && !spider.trend.length;
  if (isUntried && (isBusy(spider) || spider.last_run.state === "interrupted")) {
    return badge("Not finished");
  }
  return spider.held ? badge("Held", "bad") : badge(...STATUSES[spider.status]);
}

/** As a sentence, unless it begins with the name of a field or a callback. */
export function findingText({ message }) {
  return message.replace(/^held: /, "").replace(/^[a-z]+ /, capitalized);
}

export function nextRun(spider) {
  if (!spider.active) return h("span.quiet", "Paused");
  return spider.next_run ? when(spider.next_run) : h("span.nothing", "No schedule");
}

export function progressBar(run) {
  const value =
    run.state === "running" && run.pages_settled ? run.pages_settled / run.pages_queued : null;
  return h("progress", { value, "aria-label": capitalized(run.state) });
}

/** `compact` buttons have only an icon, so their labels name the spider. */
export function spiderActions(spider, refresh, compact) {
  const api = spiderApi(spider);
  const action = (key, label, symbol, part, kind) =>
    button(compact ? `${label} ${spider.name}` : label, () => api.post(part).then(refresh), {
      symbol,
      kind,
      iconOnly: compact,
      "data-key": `${key}:${spider.id}`,
    });
  return [
    spider.active
      ? action("active", "Pause", "pause", "pause")
      : action("active", "Resume", "clock", "resume"),
    isBusy(spider)
      ? action("run", "Stop", "stop", "stop")
      : action("run", "Run", "play", "runs", "primary"),
  ];
}
