// The builder's first step: asking for a page.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { shortUrl } from "../format.js";
import { icon } from "../icons.js";
import { checkbox, failure, form, loading } from "../ui.js";
import { draftScreen } from "./draft.js";

const STEPS = [
  ["Give one page", "A product, an article or a list. Others like it are found for you."],
  ["Click its values", "Each click makes a field, which is tried on the other pages at once."],
  ["Save and crawl", "The spider takes those values from the whole site."],
];

export async function builderScreen(context) {
  // This also checks the token, before the user has typed anything.
  const spiders = await call("GET", "spiders", {
    query: { limit: 3, wait: false },
    signal: context.signal,
  });
  const screen = h(".screen");
  const url = h("input", {
    required: true,
    inputmode: "url",
    autocomplete: "url",
    "aria-label": "Page URL",
    placeholder: "https://example.com/products/blue-kettle",
    "data-autofocus": true,
  });
  const browser = checkbox("Run the page's scripts in a browser first", {});
  const submit = h("button.button.primary", "Open page", icon("right"));
  const steps = h(
    "ol.steps-ahead",
    STEPS.map(([title, text]) => h("li", h("strong", title), h("p.quiet", text))),
  );
  const outcome = h("div", steps);

  async function open() {
    if (submit.ariaBusy === "true") return;
    const typed = url.value.trim();
    const body = {
      url: /^[a-z]+:\/\//i.test(typed) ? typed : `https://${typed}`,
      browser: browser.control.checked,
    };
    submit.ariaBusy = "true";
    fill(outcome, loading("Reading the page, and looking for others like it…"));
    try {
      const draft = await call("POST", "drafts", { body, signal: context.signal });
      screen.classList.add("wide");
      fill(screen, draftScreen(context, draft, openAnother));
    } catch (error) {
      if (error.status === 422)
        error.message = "Give the address of a web page, starting with http:// or https://.";
      fill(outcome, failure(error));
    }
    submit.ariaBusy = null;
  }

  function openAnother(address) {
    url.value = address;
    screen.classList.remove("wide");
    fill(screen, start);
    open();
  }

  const suggestion = (address) =>
    h(
      "button.link",
      { type: "button", onclick: () => openAnother(address) },
      shortUrl(address),
    );
  const known = [
    ...new Set(spiders.map((one) => one.url).filter((one) => one && !/[{[$]/.test(one))),
  ];
  const options = h(
    ".spread.wrap",
    browser,
    known.length > 0 && h("p.suggestions", "Your sites:", known.map(suggestion)),
  );
  const start = h(
    ".start",
    h("h1", "Build a spider"),
    h("p.quiet", "Point at what you want, and scrapai writes selectors that hold across the site."),
    form(".stack.tight", open, h(".address", url, submit), options),
    outcome,
  );
  return fill(screen, start);
}
