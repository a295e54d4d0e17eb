// The half of steps.py that runs in the page. It is installed before the page's own scripts.
(() => {
  const squeeze = (text) => text.replace(/\s+/g, " ").trim();

  let changedAt = performance.now();
  const observer = new MutationObserver(() => (changedAt = performance.now()));
  const watch = (root) =>
    observer.observe(root, { childList: true, characterData: true, subtree: true });
  watch(document);

  // The open shadow roots, however deeply they are nested.
  const watched = new WeakSet();
  function shadowRoots() {
    const roots = [document];
    for (const root of roots) {
      for (const { shadowRoot } of root.querySelectorAll("*")) {
        if (!shadowRoot) continue;
        roots.push(shadowRoot);
        if (watched.has(shadowRoot)) continue;
        // It may have changed a moment ago, unobserved.
        changedAt = performance.now();
        watch(shadowRoot);
        watched.add(shadowRoot);
      }
    }
    return roots.slice(1);
  }

  // The HTML that each frame element shows, and the live element behind each copied one.
  const frames = new Map();
  const originals = new WeakMap();

  // The page as a person sees it: a copy with shadow roots and frames in place, if it has any.
  function composed() {
    for (const holder of frames.keys()) if (!holder.isConnected) frames.delete(holder);
    if (!document.documentElement || !(frames.size || shadowRoots().length)) return document;
    const copy = document.implementation.createHTMLDocument("");
    const add = (parent, node) => {
      if (node instanceof HTMLSlotElement && node.getRootNode() !== document) {
        const assigned = node.assignedNodes();
        for (const child of assigned.length ? assigned : node.childNodes) add(parent, child);
        return;
      }
      // A parser drops whatever else stands in a frameset.
      const made = node.localName === "frameset"
        ? copy.createElement(parent.localName === "html" ? "body" : "div")
        : copy.importNode(node, node.localName === "template");
      originals.set(parent.appendChild(made), node);
      for (const child of node.shadowRoot?.childNodes ?? []) add(made, child);
      // What no slot shows is kept too, since it may hold data.
      for (const child of node.childNodes) if (!child.assignedSlot) add(made, child);
      if (frames.has(node)) parent.appendChild(copy.createElement("div")).innerHTML = frames.get(node);
    };
    copy.documentElement.remove();
    add(copy, document.documentElement);
    return copy;
  }

  function find(query, root = query && composed()) {
    if (!query || !root.documentElement) return [];
    try {
      return [...root.querySelectorAll(query.css)];
    } catch {
      const kind = XPathResult.ORDERED_NODE_SNAPSHOT_TYPE;
      const found = root.evaluate(query.xpath, root.documentElement, null, kind);
      return Array.from({ length: found.snapshotLength }, (_, i) => found.snapshotItem(i));
    }
  }

  // The matches that can be acted on from here, which leaves out the copies of other frames.
  const live = (query) =>
    find(query)
      .map((one) => originals.get(one) ?? one)
      .filter((one) => one.ownerDocument === document);

  // A frame's links must lead where they did, though its HTML is read as part of another page.
  function absolutize(root) {
    for (const name of ["href", "src", "action", "poster", "data-src"]) {
      for (const one of root.querySelectorAll(`[${name}]`)) {
        try {
          one.setAttribute(name, new URL(one.getAttribute(name), document.baseURI));
        } catch {}
      }
    }
    return root;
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
    if (!parent || parent.localName === "body") return [];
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

  // A collected element that only gains words from a click inside it has been unfolded. Its new
  // state then replaces the old one, instead of counting as one more element.
  const keys = new WeakMap();
  const folded = new WeakMap();
  function wordsOf(element, except) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const words = [];
    while (walker.nextNode()) {
      if (except?.contains(walker.currentNode)) continue;
      // A word before an ellipsis may have been cut short.
      words.push(...walker.currentNode.data.split(/\s+/).filter((one) => !/^$|…|\.\.\./.test(one)));
    }
    return words;
  }
  addEventListener("click", (event) => {
    const path = event.composedPath();
    const button = path.find((one) => one.matches?.("a, button, summary")) ?? path[0];
    for (const one of path) {
      if (keys.has(one) && !button.contains(one)) folded.set(one, wordsOf(one, button));
    }
  }, true);

  function replacedKey(element, key) {
    const [before, words] = [keys.get(element), folded.get(element)];
    keys.set(element, key);
    if (!words || before === key) return null;
    const now = new Set(wordsOf(element));
    if (words.every((word) => now.has(word))) return before;
    folded.delete(element);
    return null;
  }

  // Some pages cancel every timer, but they cannot cancel a posted task.
  const post = scheduler.postTask.bind(scheduler);
  const later = (task, delay = 0) => post(task, { delay });
  const animate = requestAnimationFrame.bind(window);
  const frame = () => new Promise((done) => animate(done));
  const idle = (patience) =>
    Promise.race([post(() => true, { priority: "background" }), later(() => false, patience)]);

  // Waiting here saves a round trip for each look. The caller asks again until its own limit.
  async function soon(holds) {
    for (let looks = 0; looks < 10 && !holds(); looks++) await later(() => {}, 50);
    return holds();
  }

  // Chromium never finishes a `no-store` response that the page leaves unread, as it does the
  // answer to a ping. Reading a copy tells that apart from a body that is slow to come.
  async function drain(answer) {
    const response = await answer;
    await later(() => {}, 300);
    if (!response.bodyUsed) await response.clone().body?.pipeTo(new WritableStream());
  }
  window.fetch = new Proxy(fetch, {
    apply(...call) {
      const answer = Reflect.apply(...call);
      drain(answer).catch(() => {});
      return answer;
    },
  });

  const ran = new WeakSet();
  for (const type of ["load", "error"]) {
    document.addEventListener(type, ({ target }) => {
      if (target.localName !== "script") return;
      ran.add(target);
      changedAt = performance.now();
    }, true);
  }
  const runs = (script) => !script.noModule && /^$|module|script/i.test(script.type);
  const scriptsToRun = () =>
    document.readyState !== "complete" &&
    [...document.scripts].some((script) => script.src && runs(script) && !ran.has(script));

  // A page that has scripts and shows nothing is most likely not done.
  const SECONDS_FOR_A_SHELL = 2;
  const isShell = () =>
    window === top &&
    document.scripts.length > 0 &&
    !document.querySelector("img, input, iframe, frame") &&
    !document.body?.innerText.trim() &&
    !shadowRoots().length;

  const reported = new Map();
  let aims = [];

  const steps = {
    parsed: () => document.readyState !== "loading",
    has: (query) => find(query).length > 0,
    soon: (name, ...given) => soon(() => steps[name](...given)),

    // The tab's next page starts as it would in a new tab.
    leave() {
      const forget = () => {
        window.name = "";
        sessionStorage.clear();
      };
      // These run after the page's own listeners, which may save its state.
      for (const type of ["pagehide", "visibilitychange", "unload"]) addEventListener(type, forget);
      later(() => location.replace("about:blank"));
    },
    usable(query, itself) {
      // Sites hide a list behind one that they draw themselves, but still read its value.
      const found = live(query);
      const element = found.find(usable) ?? found.find((one) => one.matches("select:enabled"));
      return itself ? element : Boolean(element);
    },
    embed: (holder, html) => void frames.set(holder, html ?? ""),
    framed(limit) {
      const body = composed().body;
      const inert = document.implementation.createHTMLDocument("");
      return body ? absolutize(inert.importNode(body, true)).innerHTML.slice(0, limit + 1) : "";
    },
    touch: () => void (changedAt = performance.now()),

    // For how many seconds the page has been still. A page that is busy is not still, though it
    // shows no change: on a loaded machine, its scripts may be about to ask for its data.
    async quiet() {
      const busy = !(await idle(250));
      shadowRoots();
      if (busy || !steps.parsed() || scriptsToRun()) steps.touch();
      const seconds = (performance.now() - changedAt) / 1000;
      return seconds < SECONDS_FOR_A_SHELL && isShell() ? 0 : seconds;
    },
    keys: (query) => keyed(find(query)).map(([key]) => key),

    // The page's size, and the elements to collect that are new or changed since the last call.
    observe(query) {
      const [found, root] = [[], composed()];
      for (const [key, element] of steps.parsed() ? keyed(find(query, root)) : []) {
        const html = element.outerHTML;
        const old = replacedKey(originals.get(element) ?? element, key);
        if (old || reported.get(key) !== html) found.push([key, html, ancestors(element), old]);
        reported.set(key, html);
      }
      const text = root.body?.textContent ?? "";
      return [root.getElementsByTagName("*").length, text.length, found];
    },

    // Given a list, it passes over the buttons named there. Returns the name of the one pressed.
    press(query, pressed) {
      const buttons = live(query);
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
      const listed = live(query)[0];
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
      // The page learns of a scroll only with its next frame, which comes late on a busy machine.
      await Promise.race([frame().then(frame), later(() => {}, 2000)]);
      await later(() => {}, 30);
      await idle(1000);
      return further;
    },

    // `url` is the address that the HTML will be read under.
    snapshot(query, kept, limit, url) {
      const moved = url && url.split(/[?#]/)[0] !== location.origin + location.pathname;
      let root = composed();
      if (root === document && (kept.length || moved)) root = document.cloneNode(true);
      if (kept.length) restore(root, query, kept);
      if (moved && root.head && !root.querySelector("base[href]")) {
        root.head.appendChild(root.createElement("base")).href = location.href;
      }
      const doctype = document.doctype ? "<!DOCTYPE html>" : "";
      const html = doctype + (root.documentElement?.outerHTML ?? "");
      return html.length > limit ? null : html;
    },
  };
  Object.defineProperty(window, Symbol.for("scrapai"), { value: steps });
})();
