// The Parser tab: edits a config's columns and chains, over a live preview.

import { call, parseJson } from "../api.js";
import { debounce, fill, focusOn, h, latestOnly } from "../dom.js";
import { prose } from "../format.js";
import {
  button,
  empty,
  failure,
  hidden,
  loading,
  notice,
  problemText,
  segmented,
  select,
  toast,
} from "../ui.js";
import { chainEditor } from "./chain.js";
import {
  builtInColumns,
  columnsOf,
  innermostLevel,
  isDerived,
  problemsUnder,
  sourceText,
} from "./columns.js";
import { jsonEditor } from "./json-editor.js";
import { askForTimeScraped, askForVirtualColumn } from "./new-columns.js";
import { recordsTable, stepsTable } from "./previews.js";

const pretty = (config) => JSON.stringify(config, null, 2);

export async function parserTab({ context, signal, api, spider, refresh, whenRunEnds }) {
  let [config, processors] = await Promise.all([
    api.get("config"),
    call("GET", "processors", { signal }),
  ]);
  let saved = pretty(config);
  let [view, scope, rows] = ["columns", "steps", 10];
  // `typed` is the JSON view's text, for as long as it does not parse.
  let [typed, preview, problems] = [null, null, []];
  let chosenId = (columnsOf(config).find((one) => one.field.processors) ?? columnsOf(config)[0])
    ?.id;
  let editor = null;
  const [bar, alerts, body] = [h(".spread.wrap"), h(".problems", { role: "alert" }), h("div")];
  const [list, detail, result] = [h("div"), h("div"), h("div")];
  const newSignal = latestOnly(signal);

  const columns = () => [...builtInColumns(config, preview?.records ?? []), ...columnsOf(config)];
  const chosen = () => columns().find((one) => one.id === chosenId) ?? columns()[0];
  const isEdited = () => typed !== null || pretty(config) !== saved;
  context.hasUnsavedWork = isEdited;
  whenRunEnds(tryOut);

  async function tryOut() {
    const own = newSignal();
    if (typed !== null) return;
    result.ariaBusy = "true";
    try {
      const query = { project: spider.project, rows };
      preview = await call("POST", "preview", { query, body: config, signal: own });
      setProblems([]);
      if (view === "columns" && !editor) drawDetail();
      drawResult();
    } catch (error) {
      if (own.aborted) return;
      setProblems(error.problems ?? []);
      if (!problems.length) fill(result, failure(error, tryOut));
    }
    result.ariaBusy = null;
  }
  const tryOutSoon = debounce(tryOut, 200);

  function changed() {
    drawBar();
    if (view === "columns") drawList();
    tryOutSoon();
  }

  function setProblems(found) {
    problems = found;
    const line = (one) =>
      h(
        "p",
        view === "json" && one.path.length
          ? h("button.link", { onclick: () => editor.goTo(one.path) }, problemText(one))
          : problemText(one),
      );
    fill(alerts, problems.length > 0 && notice("bad", problems.map(line)));
    result.classList.toggle("outdated", problems.length > 0);
    editor?.showProblems?.(problems);
    if (view === "columns") drawList();
  }

  async function save(thenReparse) {
    if (typed !== null) throw new Error("Mend the JSON first.");
    const sent = pretty(config);
    const stored = await api.put("config", {}, config);
    saved = view === "json" ? pretty(stored.config) : sent;
    if (view === "json" && typed === null && pretty(config) === sent) {
      ({ config } = stored);
      editor.element.value = saved;
    }
    drawBar();
    if (thenReparse) await api.post("reparse");
    toast(
      thenReparse
        ? "Saved, and the items are rebuilt from the stored pages."
        : "Saved. The next crawl will use it.",
    );
    await refresh();
  }

  /** The forms know one spelling of a field, so the server turns any other into it. */
  async function show(wanted) {
    try {
      if (wanted === "columns" && typed !== null) throw new Error("Mend the JSON first.");
      if (wanted === "columns" && isEdited())
        ({ config } = await call("POST", "validate", { body: config, signal }));
      view = wanted;
      drawBody();
    } catch {
      toast("Mend the JSON first.", "bad");
    }
    drawBar();
  }

  function discard() {
    [config, typed] = [parseJson(saved), null];
    drawBody();
    changed();
  }

  function drawBar() {
    const disabled = !isEdited();
    fill(
      bar,
      segmented(
        "View",
        [
          ["columns", "Columns"],
          ["json", "JSON"],
        ],
        view,
        show,
      ),
      h(
        ".actions",
        !disabled && button("Discard changes", discard, { kind: "plain" }),
        button("Save", () => save(false), { disabled, "data-key": "save" }),
        button("Save and rebuild items", () => save(true), {
          kind: "primary",
          disabled: disabled || !spider.last_run,
          "data-key": "rebuild",
        }),
      ),
    );
  }

  function onTyped(text) {
    try {
      [config, typed] = [parseJson(text), null];
    } catch (error) {
      typed = text;
      newSignal();
      result.ariaBusy = null;
      setProblems([{ path: [], message: error.message }]);
    }
    changed();
  }

  function drawBody() {
    const onchange = (event) => {
      rows = Number(event.target.value);
      tryOut();
    };
    const sizes = select(
      { "aria-label": "Records to preview", value: rows, onchange },
      [10, 25, 50, 100].map((n) => [n, `${n} records`]),
    );
    const scopes = segmented(
      "Preview",
      [
        ["steps", "Each step"],
        ["records", "All columns"],
      ],
      scope,
      (now) => {
        scope = now;
        drawResult();
      },
    );
    const previewCard = h(
      "section.card",
      h("header", h("h2", "Preview"), h(".actions", view === "columns" && scopes, sizes)),
      result,
    );
    if (view === "json") {
      editor = jsonEditor(pretty(config), onTyped);
      fill(body, h(".pair", editor.element, previewCard));
    } else {
      drawDetail();
      fill(body, h(".parser", list, h(".stack", detail, previewCard)));
    }
    setProblems(problems);
    drawResult();
  }

  function choose(id) {
    chosenId = id;
    drawList();
    drawDetail();
    drawResult();
  }

  function addColumn(key, field) {
    const { callback } = chosen();
    if (columns().some((one) => one.callback === callback && one.name === key))
      throw new Error(`There is a column '${key}' already.`);
    const level = innermostLevel(config, callback);
    level.extract = { ...level.extract, [key]: field };
    choose(columnsOf(config).find((one) => one.field === field).id);
    changed();
  }

  function addVirtual(source) {
    const beside = columns().filter(
      (one) => one.callback === chosen().callback && (!one.field || one.name === one.key),
    );
    askForVirtualColumn(
      beside.map((one) => one.name),
      addColumn,
      source,
    );
  }

  function drawList() {
    const groups = [...Map.groupBy(columns(), (one) => one.callback)];
    const current = chosen()?.id;
    const entry = (one) => {
      const steps = one.field?.processors?.map((step) => step.type).join(" → ");
      const state = problemsUnder(problems, one.path).length
        ? "bad"
        : one.field?.hidden
          ? "removed"
          : "";
      const properties = {
        "aria-pressed": one.id === current,
        "data-key": one.id,
        onclick: () => choose(one.id),
      };
      return h(
        "li",
        h(
          `button.${state}`,
          properties,
          h(
            "div",
            h("code", one.name),
            h("small", one.field?.hidden ? "Removed" : steps || sourceText(one)),
          ),
        ),
      );
    };
    const adders = [
      button("Virtual column", () => addVirtual(), {
        symbol: "plus",
        kind: "plain",
        "data-key": "virtual",
      }),
      button("Time scraped", () => askForTimeScraped(addColumn), {
        symbol: "plus",
        kind: "plain",
        "data-key": "time",
      }),
    ];
    fill(
      list,
      h(
        "section.card.columns",
        h("header", h("h2", "Columns")),
        groups.map(([callback, found]) => [
          groups.length > 1 && h("h3", callback),
          h("ul.choices", found.map(entry)),
        ]),
        groups.length > 0 && h("footer", adders),
      ),
    );
  }

  function toggleRemoved(column) {
    if (column.field.hidden) delete column.field.hidden;
    else if (isDerived(column)) delete column.level.extract[column.key];
    else column.field.hidden = true;
    choose(chosenId);
    changed();
    focusOn(detail, "remove");
  }

  function drawDetail() {
    const column = chosen();
    editor = column?.field ? chainEditor(column, processors, changed) : null;
    if (!column)
      return fill(
        detail,
        preview &&
          h(".card", empty("table", "This spider has no columns", "Add fields in the JSON view.")),
      );
    const remove =
      column.field &&
      button(
        column.field.hidden ? "Restore column" : "Remove column",
        () => toggleRemoved(column),
        { kind: "small", "data-key": "remove" },
      );
    const builtIn = () => [
      h(
        "p.quiet",
        "A built-in reader gives this column. To process its value, make a virtual column from it.",
      ),
      h(
        "div",
        button("Make a virtual column", () => addVirtual(column.name)),
      ),
    ];
    const heading = h(
      "header",
      h(".named", h("h2", hidden("Column "), column.name), h("code.quiet", sourceText(column))),
      remove,
    );
    const removed =
      column.field?.hidden &&
      h("p.quiet", "It is left out of the items. Virtual columns can still read it.");
    fill(
      detail,
      h("section.card", heading, h(".padded.stack.tight", removed, editor?.element ?? builtIn())),
    );
    editor?.showProblems(problems);
  }

  function drawResult() {
    if (!preview) return fill(result, loading("Reading the pages…"));
    const column = view === "columns" && scope === "steps" && chosen();
    const remarks = [
      ...preview.remarks,
      ...(preview.fetched
        ? ["No stored page fits, so each change fetches a few. Crawl once to spare the site."]
        : []),
    ];
    fill(
      result,
      column ? stepsTable(preview.records, column) : recordsTable(preview.records),
      remarks.map((one) => h("p.remark", prose(one))),
    );
  }

  drawBar();
  drawBody();
  tryOut();
  return h(".stack", bar, body, alerts);
}
