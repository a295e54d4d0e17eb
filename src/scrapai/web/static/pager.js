// A list that the API gives a page at a time.

import { fill, h, latestOnly } from "./dom.js";
import { failure, iconButton, loading } from "./ui.js";

/**
 * `load(cursor, limit, signal)` gives `{rows, next}`, and `draw(rows)` shows a page of them.
 * A long search answers in parts, so a page is shown as it fills.
 */
export function pager({ label, size, signal, load, draw, whenEmpty }) {
  const element = h(".pager");
  const newSignal = latestOnly(signal);

  /** `trail` holds the cursors of the pages up to the one to show. */
  async function show(trail) {
    const own = newSignal();
    const rows = [];
    let next = trail.at(-1);
    if (!element.firstChild) fill(element, loading());
    element.ariaBusy = "true";
    try {
      for (;;) {
        const part = await load(next, size - rows.length, own);
        rows.push(...part.rows);
        next = part.next;
        if (next === null || rows.length >= size) break;
        if (part.rows.length || !element.querySelector(".searching")) {
          fill(element, rows.length > 0 && draw(rows), h(".searching", loading("Searching…")));
        }
      }
      const isOnly = trail.length === 1 && next === null;
      const body = rows.length
        ? draw(rows)
        : isOnly
          ? whenEmpty()
          : h("p.state", "There are no more.");
      fill(element, body, !isOnly && footer(trail, next));
    } catch (error) {
      if (own.aborted) return;
      fill(
        element,
        failure(error, () => show(trail)),
      );
    }
    element.ariaBusy = null;
  }

  function footer(trail, next) {
    const turn = (text, symbol, to, disabled) => iconButton(text, symbol, () => show(to), disabled);
    return h(
      "nav",
      { "aria-label": `Pages of ${label}` },
      h("span", `Page ${trail.length}`),
      turn("Previous page", "left", trail.slice(0, -1), trail.length === 1),
      turn("Next page", "right", [...trail, next], next === null),
    );
  }

  const reload = () => show([null]);
  reload();
  return { element, reload };
}

/** The `load` of a route that answers with `{results, next}`. */
export function resultsOf(api, part) {
  return async (cursor, limit, signal) => {
    const { results, next } = await api.get(part, { cursor, limit }, signal);
    return { rows: results, next };
  };
}
