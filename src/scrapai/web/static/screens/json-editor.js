// The config as text, and finding where in that text a problem's path leads.

import { h } from "../dom.js";

const TOKEN = /"(?:[^"\\]|\\.)*"|[{}[\],:]|[^\s{}[\],:"]+/g;

export function jsonEditor(text, onInput) {
  const properties = {
    "aria-label": "Config as JSON",
    spellcheck: "false",
    wrap: "off",
    value: text,
  };
  const element = h("textarea.json", { ...properties, oninput: () => onInput(element.value) });
  function goTo(path) {
    const [start, end] = locate(element.value, path);
    const line = element.value.slice(0, start).split("\n").length;
    element.focus();
    element.setSelectionRange(start, end);
    element.scrollTop = (line - 5) * parseFloat(getComputedStyle(element).lineHeight);
  }
  return { element, goTo };
}

/** The range of the deepest key or list entry of `path` that the text has. */
function locate(text, path) {
  const open = [];
  let best = { depth: 0, range: [0, 0] };
  let previous = "";
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const inner = open.at(-1);
    const begins = ["{", "[", ","].includes(previous) && !"}]".includes(token);
    if (begins && inner) {
      inner.key = inner.isList ? String(inner.count++) : keyOf(token);
      const isOnPath = open.every((one, depth) => one.key === path[depth]);
      if (isOnPath && open.length > best.depth)
        best = { depth: open.length, range: [index, index + token.length] };
    }
    if (token === "{" || token === "[") open.push({ isList: token === "[", count: 0 });
    if (token === "}" || token === "]") open.pop();
    previous = token;
  }
  return best.range;
}

function keyOf(token) {
  try {
    return JSON.parse(token);
  } catch {
    return token;
  }
}
