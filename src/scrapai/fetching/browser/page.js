// The half of steps.py that runs in the page. It is installed before the page's own scripts.
(() => {
  const squeeze = (text) => text.replace(/\s+/g, " ").trim();

  function find(query, root = document) {
    if (!query) return [];
    try {
      return [...root.querySelectorAll(query.css)];
    } catch {
      const kind = XPathResult.ORDERED_NODE_SNAPSHOT_TYPE;
      const found = root.evaluate(query.xpath, root.documentElement, null, kind);
      return Array.from({ length: found.snapshotLength }, (_, i) => found.snapshotItem(i));
    }
  }

  // What tells an element from others, and stays the same when it is restyled or drawn anew.
  function identity(element) {
    const text = squeeze(element.textContent);
    const values = (selector, name) =>
      [element, ...element.querySelectorAll(selector)].map((one) => one.getAttribute(name) ?? "");
    const images = text ? [] : [...values("[src]", "src"), ...values("[aria-label]", "aria-label")];
    const data = Object.entries(element.dataset ?? {}).filter(([name]) => /id$|^key$/i.test(name));
    return JSON.stringify([text, values("[href]", "href").join(" "), images, data]);
  }

  // Equal elements shown together are all kept.
  function keyed(elements) {
    const counts = new Map();
    const outermost = new Set(elements);
    const nested = (one) => one && (outermost.has(one) || nested(one.parentElement));
    return elements
      .filter((element) => !nested(element.parentElement))
      .map((element) => {
        const name = identity(element);
        counts.set(name, (counts.get(name) ?? 0) + 1);
        return [`${counts.get(name)}${name}`, element];
      });
  }

  function ancestors(element) {
    const parent = element.parentElement;
    if (!parent || parent === document.body) return [];
    return [...ancestors(parent), parent.cloneNode().outerHTML];
  }

  function build(root, html) {
    const template = root.createElement("template");
    template.innerHTML = html;
    return template.content.firstElementChild;
  }

  // Put the kept elements back among those still there, in the order that they were first seen.
  function restore(root, query, kept) {
    const present = new Map(keyed(find(query, root)));
    const first = kept.map(([key]) => present.get(key)).find(Boolean);
    let previous = null;
    for (const [key, html, place] of kept) {
      const element = present.get(key) ?? build(root, html);
      if (!element) continue;
      if (!present.has(key)) {
        if (previous) previous.after(element);
        else if (first) first.before(element);
        else {
          const shells = place.map((shell) => build(root, shell)).filter(Boolean);
          shells.reduce((outer, inner) => outer.appendChild(inner), root.body).append(element);
        }
      }
      previous = element;
    }
  }

  // A button keeps its name when "Show" becomes "Hide", but not when "6" becomes "7".
  const names = new WeakMap();
  function nameAll(buttons) {
    const digits = (button) => button.textContent.replace(/\D+/g, "");
    const named = (button) => names.get(button)?.digits === digits(button);
    const taken = new Set(buttons.filter(named).map((button) => names.get(button).name));
    for (const button of buttons.filter((one) => !named(one))) {
      const text = squeeze(button.textContent);
      let count = 0;
      while (taken.has(`${count} ${text}`)) count++;
      taken.add(`${count} ${text}`);
      names.set(button, { name: `${count} ${text}`, digits: digits(button) });
    }
  }

  const usable = (button) =>
    button.checkVisibility({ visibilityProperty: true }) &&
    !button.matches(":disabled, [aria-disabled=true]");

  const overflow = (element) => element.scrollHeight - element.clientHeight;
  const scrolls = (element) =>
    overflow(element) > 0 && /auto|scroll/.test(getComputedStyle(element).overflowY);

  const reported = new Map();
  let aims = [];
  let changedAt = performance.now();
  new MutationObserver(() => (changedAt = performance.now())).observe(document, {
    childList: true,
    characterData: true,
    subtree: true,
  });

  const steps = {
    parsed: () => document.readyState !== "loading",
    has: (query) => find(query).length > 0,
    quiet: () => (steps.parsed() ? (performance.now() - changedAt) / 1000 : 0),
    keys: (query) => keyed(find(query)).map(([key]) => key),

    // The page's size, and the elements to collect that are new or changed since the last call.
    observe(query) {
      const found = [];
      for (const [key, element] of steps.parsed() ? keyed(find(query)) : []) {
        const html = element.outerHTML;
        if (reported.get(key) !== html) found.push([key, html, ancestors(element)]);
        reported.set(key, html);
      }
      const text = document.body?.textContent ?? "";
      return [document.getElementsByTagName("*").length, text.length, found];
    },

    // Given a list, it passes over the buttons named there. Returns the name of the one pressed.
    press(query, pressed) {
      const buttons = find(query);
      nameAll(buttons);
      const done = new Set(pressed || []);
      const button = buttons.find((one) => !done.has(names.get(one).name) && usable(one));
      if (!button) return null;
      const { name } = names.get(button);
      changedAt = performance.now();
      // A task of its own, so that this call returns even if the click leaves the page.
      setTimeout(() => {
        for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
          const init = { bubbles: true, cancelable: true, composed: true, view: window };
          button.dispatchEvent(new PointerEvent(type, init));
        }
      });
      return name;
    },

    // The window scrolls, and so does the box that holds the list, or else the largest one.
    aim(query) {
      const listed = find(query)[0];
      const area = (box) => box.clientWidth * box.clientHeight;
      const boxes = [...document.querySelectorAll("body, body *")]
        .filter((box) => scrolls(box) && (!listed || box.contains(listed)))
        .sort((a, b) => area(b) - area(a));
      const chosen = [document.scrollingElement, listed ? boxes.at(-1) : boxes[0]];
      aims = [...new Set(chosen)].filter(Boolean).map((box) => [box, overflow(box)]);
    },

    // One screen down. Tells whether there is further to go.
    async scroll() {
      let further = false;
      for (const [box, bottom] of aims) {
        const from = box.scrollTop;
        box.scrollBy({ top: box.clientHeight * 0.9, behavior: "instant" });
        if (box.scrollTop === from) box.dispatchEvent(new Event("scroll", { bubbles: true }));
        further ||= box.scrollTop > from && box.scrollTop < bottom - 1;
      }
      await new Promise((done) => setTimeout(done, 60));
      return further;
    },

    snapshot(query, kept, limit) {
      const root = kept.length ? document.cloneNode(true) : document;
      if (kept.length) restore(root, query, kept);
      const doctype = document.doctype ? "<!DOCTYPE html>" : "";
      const html = doctype + (root.documentElement?.outerHTML ?? "");
      return html.length > limit ? null : html;
    },
  };
  Object.defineProperty(window, Symbol.for("scrapai"), { value: steps });
})();
