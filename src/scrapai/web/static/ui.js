// The parts that every screen is made of.

import { fill, h } from "./dom.js";
import { prose } from "./format.js";
import { icon } from "./icons.js";

export function toast(message, tone = "good") {
  const shown = h(
    `.toast.${tone}`,
    icon(tone === "good" ? "check" : "alert"),
    h("span", prose(message)),
  );
  document.getElementById("toasts").append(shown);
  setTimeout(() => shown.remove(), tone === "good" ? 4000 : 9000);
}

export function reportError(error) {
  if (error.name === "AbortError") return;
  toast([error.message, ...(error.problems ?? []).map(problemText)].join(" "), "bad");
}

export function problemText({ path, message }) {
  return path.length ? `${path.join(" → ")}: ${message}` : message;
}

/** While `action` runs, the button is busy. What it throws is shown to the user. */
export function button(label, action, { kind = "", symbol, iconOnly = false, ...rest } = {}) {
  async function onclick(event) {
    const self = event.currentTarget;
    if (self.ariaBusy === "true") return;
    self.ariaBusy = "true";
    try {
      await action();
    } catch (error) {
      reportError(error);
    }
    self.ariaBusy = null;
  }
  const named = iconOnly ? { "aria-label": label, title: label } : {};
  const selector = iconOnly ? "button.icon-button" : `button.button.${kind}`;
  return h(
    selector,
    { type: "button", onclick, ...named, ...rest },
    symbol && icon(symbol),
    !iconOnly && label,
  );
}

/** One choice out of a few. `options` are pairs of a value and its label. */
export function segmented(label, options, chosen, onChoose) {
  const group = h(".segmented", { role: "group", "aria-label": label });
  const draw = (now) =>
    fill(
      group,
      options.map(([value, text]) => {
        const onclick = () => {
          draw(value);
          onChoose(value);
        };
        return h(
          "button",
          {
            type: "button",
            "aria-pressed": value === now,
            "data-key": `${label}:${value}`,
            onclick,
          },
          text,
        );
      }),
    );
  return draw(chosen);
}

export function select(properties, options) {
  const pairs = options.map((one) => (Array.isArray(one) ? one : [one, one]));
  return h(
    "select",
    properties,
    pairs.map(([value, text]) => h("option", { value }, text)),
  );
}

export function labelled(label, control, hint) {
  return h("label.labelled", h("span", label), control, hint && h("small", hint));
}

export function checkbox(label, properties) {
  return h("label.checkbox", h("input", { type: "checkbox", ...properties }), label);
}

export function searchBox(label, properties) {
  const input = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    ...properties,
  });
  return h(".search", icon("search"), input);
}

export function form(selector, onSubmit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return h(`form${selector}`, { onsubmit }, ...children);
}

export function card(title, ...children) {
  const [heading, ...extras] = [title].flat();
  return h("section.card", h("header", h("h2", heading), extras), ...children);
}

/** A heading that starts with # is that of a column of numbers. */
export function table(label, headings, rows, kind = "") {
  const head = headings.map((one) =>
    typeof one === "string" && one.startsWith("#")
      ? h("th.right", { scope: "col" }, one.slice(1))
      : h("th", { scope: "col" }, one),
  );
  const whole = h(`table.${kind}`, h("thead", h("tr", head)), h("tbody", rows));
  return h(
    ".scroll",
    { tabindex: 0, role: "group", "aria-label": label, "data-key": `table:${label}` },
    whole,
  );
}

/** A line of short facts, without those that are missing. */
export function facts(...parts) {
  return h(
    "p.facts",
    parts.filter(Boolean).map((one) => h("span", one)),
  );
}

/** A button with only an icon. It keeps the focus when its parent is drawn anew. */
export function iconButton(label, symbol, action, disabled) {
  return button(label, action, { symbol, iconOnly: true, disabled, "data-key": symbol });
}

export const hidden = (text) => h("span.visually-hidden", text);
export const badge = (text, tone = "") => h(`span.badge.${tone}`, text);

export function notice(tone, ...children) {
  return h(`.notice.${tone}`, icon(tone === "good" ? "check" : "alert"), h("div", ...children));
}

export function loading(text = "Loading…") {
  return h(".state.loading", { role: "status" }, h("span.spinner"), h("p", text));
}

export function empty(symbol, title, text, ...actions) {
  const mark = h("span.mark", icon(symbol));
  return h(".state", mark, h("strong", title), text && h("p", prose(text)), actions);
}

export function failure(error, retry) {
  const again = retry && button("Try again", retry);
  const shown = empty(
    "alert",
    error.status === 404 ? "Not found" : "That did not work",
    error.message,
    again,
  );
  shown.role = "alert";
  shown.classList.add("bad");
  return shown;
}

/** A place that shows what `load` gives, with a loading state before it and an error state. */
export function later(load, waiting) {
  const place = h("div");
  async function attempt() {
    fill(place, loading(waiting));
    try {
      fill(place, await load());
    } catch (error) {
      if (error.name !== "AbortError") fill(place, failure(error, attempt));
    }
  }
  attempt();
  return place;
}

export function dialog(title, kind, ...children) {
  const close = () => shown.close();
  const heading = h(
    "header",
    h("h2", title),
    button("Close", close, { symbol: "close", iconOnly: true }),
  );
  const onclick = (event) => event.target === shown && close();
  const shown = h(
    `dialog.${kind}`,
    { "aria-label": title, onclose: () => shown.remove(), onclick },
    h("div", heading, ...children),
  );
  document.querySelector("main").append(shown);
  shown.showModal();
  return shown;
}

/** A dialog with one action. It stays open, and says why, if the action fails. */
export function ask(title, body, verb, action) {
  const problem = h("div", { role: "alert" });
  const submit = h("button.button.primary", verb);
  async function onSubmit() {
    if (submit.ariaBusy === "true") return;
    submit.ariaBusy = "true";
    try {
      await action();
      shown.close();
    } catch (error) {
      const details = (error.problems ?? []).map((one) => h("p", problemText(one)));
      fill(problem, notice("bad", prose(error.message), details));
    }
    submit.ariaBusy = null;
  }
  const actions = h(
    "footer",
    button("Cancel", () => shown.close()),
    submit,
  );
  const shown = dialog(title, "question", form(".stack", onSubmit, body, problem, actions));
  shown.querySelector("form :is(input, select, button)").focus();
}
