// Making elements. A string only ever becomes a text node, so scraped text cannot become markup.

/** `h("a.big", {href}, "text")`. Keys that start with `on` are listeners. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

function build(element, classes, rest) {
  element.classList.add(...classes.filter(Boolean));
  const hasProperties = rest[0]?.constructor === Object;
  const properties = hasProperties ? rest.shift() : {};
  element.append(...nodes(rest));
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else if (key === "value" || key === "checked") element[key] = value;
    else if (key.startsWith("aria-") || key === "draggable") element.setAttribute(key, value);
    else if (value !== false) element.setAttribute(key, value === true ? "" : value);
  }
  return element;
}

function nodes(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

/** Replace an element's children. The focus stays on the element that has the same `data-key`. */
export function fill(element, ...children) {
  const focused = document.activeElement;
  const key = element.contains(focused) && focused.dataset.key;
  element.replaceChildren(...nodes(children));
  if (key) focusOn(element, key);
  return element;
}

export function focusOn(root, key) {
  root.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export function debounce(action, milliseconds) {
  let timer;
  return (...args) => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds, ...args);
  };
}

/** Gives a function whose every call aborts the signal that the call before it returned. */
export function latestOnly(outer) {
  let last;
  return () => {
    last?.abort();
    last = new AbortController();
    return AbortSignal.any([outer, last.signal]);
  };
}
