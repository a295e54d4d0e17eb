// The frame that shows a scraped page, and tells which of its elements the user picks.
// The page runs no script. Everything here runs in our own document, and reaches in.

import { h } from "../dom.js";

const NUMBER = "data-scrapai";
const STYLE = `
  * { cursor: crosshair !important }
  [data-scrapai-field] { outline: 2px solid #16875a !important; outline-offset: 1px;
    box-shadow: inset 0 0 0 100vmax #16875a14 !important }
  [data-scrapai-pointed] { outline: 2px solid #4f56d9 !important; outline-offset: 1px;
    box-shadow: inset 0 0 0 100vmax #4f56d914 !important }`;
const MOVES = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };

/** `onPick(number, link)` is given any URL that the element leads to. `onPoint(text)` is told what the keyboard has moved to. */
export function pageFrame(onPick, onPoint) {
  const element = h("iframe", {
    title: "The page. Arrow keys move between its values, and Enter picks one.",
    sandbox: "allow-same-origin",
  });
  let [page, pointed, marks, address] = [null, null, {}, null];

  // A page can be used long before its last image has loaded, and no event tells of that.
  function attach() {
    const found = element.contentDocument;
    if (found === page || !found?.URL.endsWith(address) || found.readyState === "loading")
      return false;
    [page, pointed] = [found, null];
    page.head.append(h("style", STYLE));
    page.addEventListener("mouseover", (event) => point(event.target));
    page.addEventListener("mouseout", () => point(null));
    for (const type of ["mousedown", "auxclick", "submit", "dragstart"])
      page.addEventListener(type, (event) => event.preventDefault());
    page.addEventListener("click", (event) => {
      event.preventDefault();
      pick(event.target);
    });
    page.addEventListener("keydown", onKey);
    // Tab is to pass over the page, not through each of its links.
    for (const one of page.querySelectorAll(
      "a, button, input, select, textarea, summary, [tabindex]",
    ))
      one.setAttribute("tabindex", "-1");
    page.documentElement.setAttribute("tabindex", "0");
    drawMarks();
    element.ariaBusy = null;
    return true;
  }

  function point(target) {
    pointed?.removeAttribute("data-scrapai-pointed");
    pointed = target?.matches("html, body") ? null : target;
    pointed?.setAttribute("data-scrapai-pointed", "");
  }

  function pick(target) {
    const found = target?.closest(`[${NUMBER}]`);
    if (found && !found.matches("html, body")) {
      onPick(
        Number(found.getAttribute(NUMBER)),
        found.closest("[data-scrapai-link]")?.getAttribute("data-scrapai-link"),
      );
    }
  }

  function onKey(event) {
    if (event.key === "Enter") pick(pointed);
    else if (event.key in MOVES) {
      const hasText = (one) =>
        [...one.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
      const values = [...page.body.querySelectorAll("*")].filter(
        (one) => (one.matches("img") || hasText(one)) && one.checkVisibility(),
      );
      point(values.at(Math.max(values.indexOf(pointed) + MOVES[event.key], -1) % values.length));
      pointed?.scrollIntoView({ block: "nearest" });
      onPoint(pointed?.textContent.trim().slice(0, 200) || "An image");
    } else return;
    event.preventDefault();
  }

  function drawMarks() {
    if (!page) return;
    for (const one of page.querySelectorAll("[data-scrapai-field]"))
      one.removeAttribute("data-scrapai-field");
    for (const number of Object.values(marks).flat())
      page.querySelector(`[${NUMBER}="${number}"]`)?.setAttribute("data-scrapai-field", "");
  }

  function show(wanted, newMarks) {
    marks = newMarks;
    if (wanted === address) return drawMarks();
    [address, element.ariaBusy] = [wanted, "true"];
    // Setting `src` again would add to the browser's history.
    if (element.contentWindow)
      element.contentWindow.location.replace(new URL(wanted, location.href));
    else element.src = wanted;
    const timer = setInterval(
      () => (address !== wanted || !element.isConnected || attach()) && clearInterval(timer),
      30,
    );
  }

  return { element, show };
}
