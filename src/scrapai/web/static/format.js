// Numbers, times and scraped values, as they are shown.

import { h } from "./dom.js";

const LONGEST_VALUE = 1000;
const UNITS = [
  ["year", 31_536_000],
  ["month", 2_592_000],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];
const numbers = new Intl.NumberFormat("en");
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const days = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const moments = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const number = (value) => numbers.format(value);
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (share) => `${share < 1 ? Math.min(Math.round(share * 100), 99) : 100}%`;
export const day = (time) => days.format(new Date(time));
export const moment = (time) => moments.format(new Date(time));
export const capitalized = (text) => text[0].toUpperCase() + text.slice(1);

export function duration(seconds) {
  if (seconds < 90) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function when(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  const near = seconds > 5 ? "in a moment" : "just now";
  const text = unit ? relative.format(Math.round(seconds / size), unit) : near;
  return h("time", { datetime: time, title: moment(time) }, text);
}

export function valueText(value) {
  const isPlainList =
    Array.isArray(value) && value.length && value.every((one) => typeof one === "string");
  const text =
    typeof value === "string" ? value : isPlainList ? value.join(" · ") : JSON.stringify(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

export function value(shown) {
  if (shown == null || shown.length === 0) return h("span.nothing", "empty");
  return h(`span.value.${typeof shown}`, valueText(shown));
}

/** With quotes and brackets, where the type and every space matter. */
export function exactValue(shown) {
  const text = valueText(JSON.stringify(shown ?? null));
  return h(`span.exact.${shown == null ? "nothing" : typeof shown}`, text);
}

/** A scraped URL is a link only if it is a web address. */
export function pageLink(url, { whole = false } = {}) {
  const parts = /^https?:\/\/([^/]*)(.*)$/is.exec(url);
  if (!parts) return h("span", url);
  const text = whole || parts[2].length < 2 ? parts[1] + parts[2].replace(/^\/$/, "") : parts[2];
  return h("a.url", { href: url, title: url, target: "_blank", rel: "noopener noreferrer" }, text);
}

/** A URL without its scheme and its last slash. */
export const shortUrl = (url) => url.replace(/^https?:\/\/|\/$/g, "");

/** A message of the library's, in which commands stand between backticks. */
export function prose(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
}
