// Plots. Shapes stretch to their box and labels are plain text, so that they fit any width.

import { h, svg } from "./dom.js";
import { day, moment, number } from "./format.js";

const share = (value) => `${value * 100}%`;

export function sparkline(values) {
  if (values.length < 2) return h("span.nothing", "–");
  const top = Math.max(...values, 1);
  const points = values.map((value, index) => [
    (index / (values.length - 1)) * 96 + 2,
    26 - (value / top) * 22,
  ]);
  const label = `From ${number(values[0])} to ${number(values.at(-1))} items in ${values.length} crawls`;
  return svg(
    "svg.sparkline",
    { viewBox: "0 0 100 28", role: "img", "aria-label": label },
    svg("polygon", { points: ["2,28", ...points, "98,28"].join(" ") }),
    svg("polyline", { points: points.join(" ") }),
  );
}

/** Round values that span `low` to `high` in a few steps. */
function ticks(low, high, leastStep = 0) {
  const rough = (high - low || Math.abs(high) || 1) / 4;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max([1, 2, 5, 10].find((one) => one * unit >= rough) * unit, leastStep);
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

function frame(label, marks, from, to, content) {
  return h(
    ".chart",
    { role: "img", "aria-label": label },
    h(
      ".y-axis",
      marks.toReversed().map((mark) => h("span", number(mark))),
    ),
    h(
      ".plot",
      h(
        ".grid",
        marks.map(() => h("i")),
      ),
      content,
    ),
    h(".x-axis", h("span", day(from)), h("span", day(to))),
  );
}

/** `bars` have a `value`, a time `at`, a `tone` and a `title`. */
export function barChart(label, bars) {
  const marks = ticks(0, Math.max(...bars.map((bar) => bar.value)), 1);
  const shapes = bars.map(({ value, tone, title }) =>
    h(`i.${tone}`, { title, style: { height: share(value / marks.at(-1)) } }),
  );
  const described = `${label}: ${bars.map((bar) => number(bar.value)).join(", ")}`;
  return frame(described, marks, bars[0].at, bars.at(-1).at, h(".bars", shapes));
}

/** A row of small bars, each from 0 to 1. */
export function rateBars(label, bars) {
  const shapes = bars.map(({ value, tone, title }) =>
    h(`span.${tone}`, { title }, h("i", { style: { height: share(value ?? 0) } })),
  );
  return h(".rate-bars", { role: "img", "aria-label": label }, shapes);
}

/** A value that stays as it is from each point to the next. A point with no number is a gap. */
export function stepChart(label, points, until) {
  const known = points.filter((point) => point.number !== null);
  const values = known.map((point) => point.number);
  const marks = ticks(Math.min(...values), Math.max(...values));
  const start = Date.parse(points[0].at);
  const x = (time) => Math.min((Date.parse(time) - start) / (until - start || 1), 1);
  const y = (value) => 1 - (value - marks[0]) / (marks.at(-1) - marks[0]);
  const path = points.map((point, index) => {
    if (point.number === null) return "";
    const begins = index && points[index - 1].number !== null ? "L" : "M";
    const end = points[index + 1] ? x(points[index + 1].at) : 1;
    return `${begins}${x(point.at)} ${y(point.number)}H${end}`;
  });
  const line = svg(
    "svg.steps",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none" },
    svg("path", { d: path.join("") }),
  );
  const dots = known.map((point) =>
    h("b.dot", {
      title: `${number(point.number)} from ${moment(point.at)}`,
      style: { left: share(x(point.at)), top: share(y(point.number)) },
    }),
  );
  return frame(`${label}: ${values.map(number).join(", ")}`, marks, start, until, [line, dots]);
}
