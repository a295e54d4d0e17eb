// The builder's workspace: the page, the fields made from it, and their values on other pages.

import { call, spiderApi } from "../api.js";
import { fill, h } from "../dom.js";
import { count, prose, value } from "../format.js";
import {
  ask,
  button,
  card,
  empty,
  iconButton,
  labelled,
  notice,
  reportError,
  segmented,
  table,
  toast,
} from "../ui.js";
import { sourceText } from "./columns.js";
import { pageFrame } from "./page-frame.js";
import { spiderHref } from "./status.js";

/** `open(url)` puts another page's draft in the place of this one. */
export function draftScreen(context, first, open) {
  let { view } = first;
  let [shown, take, latest, isEdited] = [0, "value", null, false];
  let typing = null;
  let queue = Promise.resolve();
  const [bar, fields, others, said] = [
    h(".frame-bar"),
    h("div"),
    h("div"),
    h("p.visually-hidden", { role: "status" }),
  ];
  const [kinds, actions] = [h("div"), h(".actions")];
  const frame = pageFrame(
    (element, link) =>
      take === "open"
        ? follow(link)
        : change("POST", "fields", { body: { page: shown, element, take } }),
    (text) => (said.textContent = text),
  );
  context.hasUnsavedWork = () => isEdited;
  const close = () => call("DELETE", `drafts/${first.id}`).catch(() => {});
  context.signal.addEventListener("abort", close);

  /** Changes are sent one after another, so that the last reply is the latest. */
  function change(method, part, options) {
    queue = queue.then(async () => {
      fields.ariaBusy = "true";
      try {
        ({ view, picked: latest } = await call(method, `drafts/${first.id}/${part}`, options));
        isEdited = true;
        if (latest) said.textContent = `Added the field ${latest}.`;
      } catch (error) {
        reportError(error);
      }
      fields.ariaBusy = null;
      draw();
      fields.querySelector(".latest")?.scrollIntoView({ block: "nearest" });
      const column = others.querySelector("td.latest");
      column?.closest(".scroll").scrollTo(column.offsetLeft, 0);
    });
    return queue;
  }

  function turnTo(page) {
    shown = page;
    draw();
  }

  function draw() {
    if (shown >= view.pages.length) shown = 0;
    const page = view.pages[shown];
    const turn = (label, symbol, to) =>
      iconButton(label, symbol, () => turnTo(to), !view.pages[to]);
    frame.show(`frames/${first.id}/page-${shown}`, page.marks);
    fill(
      bar,
      turn("Previous page", "left", shown - 1),
      turn("Next page", "right", shown + 1),
      h("span.location", page.url),
      h("span.quiet", `${shown + 1} of ${view.pages.length}`),
    );
    fill(
      kinds,
      segmented(
        "Each page gives",
        [
          ["detail", "One item"],
          ["listing", "Many rows"],
        ],
        view.kind,
        (kind) => kind !== view.kind && restart({ kind }),
      ),
    );
    const disabled = !view.fields.length;
    fill(
      actions,
      button("Start empty", () => restart({ find: false }), { kind: "plain", disabled }),
      button("Save and crawl", askToSave, { kind: "primary", symbol: "play", disabled }),
    );
    fill(
      fields,
      view.warnings.map((one) => notice("warn", prose(one))),
      fieldList(page),
    );
    // The user may be typing another name already.
    if (typing && document.activeElement.matches(".fields input"))
      document.activeElement.value = typing;
    fill(
      others,
      !disabled &&
        card(
          [
            view.pages.length > 1 ? "On other pages" : "On this page",
            h("span.quiet", `Tried on ${count(view.pages.length, "page")}`),
          ],
          valuesTable(),
        ),
    );
  }

  /** Whatever drops the fields asks first, if the user has made any. */
  function dropFields(verb, go) {
    if (!isEdited || !view.fields.length) return go();
    draw();
    ask(`${verb}?`, h("p", "The fields that you have made are dropped."), verb, go);
  }

  function restart(body) {
    return dropFields("Start again", () =>
      change("POST", "restart", { body }).then(() => (isEdited = false)),
    );
  }

  function follow(link) {
    if (!link) return toast("That is not a link.", "bad");
    dropFields("Open that page", () => {
      isEdited = false;
      close();
      open(link);
    });
  }

  function fieldList(page) {
    if (!view.fields.length)
      return empty("pointer", "No fields yet", "Click a value in the page to make the first.");
    const valueOf = (name) => value(page.records[0]?.[name]);
    const remove = (label, field) =>
      button(label, () => change("DELETE", "fields", { query: { field } }), {
        symbol: "close",
        iconOnly: true,
      });
    const own = view.fields
      .filter((one) => !one.reader)
      .map(({ name, definition, doubts }, index) => {
        const onchange = ({ target }) => {
          typing = null;
          change("PATCH", "fields", {
            query: { field: name },
            body: { name: target.value.trim() || name },
          });
        };
        const oninput = ({ target }) => (typing = target.value);
        const source = sourceText({ field: definition });
        return h(
          `li.${name === latest ? "latest" : ""}`,
          h(
            ".spread",
            h("input", {
              value: name,
              "aria-label": `Name of the field ${name}`,
              "data-key": `name:${index}`,
              spellcheck: "false",
              onchange,
              oninput,
            }),
            remove(`Remove ${name}`, name),
          ),
          h("p.sample", valueOf(name)),
          h("small", { title: source }, h("code", source)),
          doubts.map((doubt) => h("small.warn", `Check it: ${doubt}.`)),
        );
      });
    const read = [
      ...Map.groupBy(
        view.fields.filter((one) => one.reader),
        (one) => one.reader,
      ),
    ].map(([reader, found]) =>
      h(
        "li",
        h(
          ".spread",
          h("strong", `The ${reader} reader`),
          remove(`Remove the ${reader} reader`, found[0].name),
        ),
        h(
          "dl",
          found.map(({ name }) => [h("dt", name), h("dd", valueOf(name))]),
        ),
      ),
    );
    return h("ul.fields", read, own);
  }

  function valuesTable() {
    const isFilled = (name) =>
      view.pages.some((page) => page.records.some((record) => record[name] !== null));
    const names = view.fields
      .filter((one) => !one.reader || isFilled(one.name))
      .map((one) => one.name);
    const rows = view.pages.flatMap((page, index) =>
      (page.records.length ? page.records.slice(0, view.pages.length > 3 ? 2 : 5) : [{}]).map(
        (record) =>
          h(
            `tr.${index === shown ? "current" : ""}`,
            h(
              "td",
              h(
                "button.link",
                { onclick: () => turnTo(index), title: page.url, "data-key": `page:${index}` },
                page.url.replace(/^https?:\/\/[^/]*/, ""),
              ),
            ),
            names.map((name) => h(`td.${name === latest ? "latest" : ""}`, value(record[name]))),
          ),
      ),
    );
    return table(
      "Values on each page",
      ["Page", ...names.map((name) => h("span", name))],
      rows,
      "data",
    );
  }

  function askToSave() {
    const name = h("input", {
      required: true,
      pattern: "[A-Za-z0-9_\\-]+",
      value: view.config.name,
    });
    const project = h("input", { required: true, value: "default" });
    const body = [
      labelled("Name", name, "Letters, digits, - and _."),
      labelled("Project", project),
    ];
    ask("Save and crawl", body, "Save and crawl", async () => {
      await queue;
      const spider = await call("POST", "spiders", {
        query: { project: project.value },
        body: { ...view.config, name: name.value },
      });
      isEdited = false;
      await spiderApi(spider).post("runs").catch(reportError);
      location.hash = spiderHref(spider);
    });
  }

  const takes = segmented(
    "On a click",
    [
      ["value", "Value"],
      ["link", "URL"],
      ["list", "List"],
      ["open", "Browse"],
    ],
    take,
    (now) => (take = now),
  );
  const settings = h(
    ".draft-settings",
    h("span", "Each page gives"),
    kinds,
    h("span", "On a click"),
    takes,
  );
  draw();
  return [
    h(
      "header.title",
      h(
        "div",
        h("h1", "Build a spider"),
        h("p.quiet", "Click a value in the page to make a field."),
      ),
      actions,
    ),
    h(
      ".workspace",
      h(".card.frame", bar, h(".viewport", frame.element)),
      h(
        "section.card.draft-fields",
        h("header", h("h2", "Fields")),
        settings,
        h(".field-list", { tabindex: 0, role: "group", "aria-label": "Fields" }, fields),
      ),
    ),
    others,
    said,
  ];
}
