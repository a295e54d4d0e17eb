// One column's chain: its steps in a row, to add, drag and configure.

import { fill, focusOn, h } from "../dom.js";
import { prose } from "../format.js";
import { icon } from "../icons.js";
import { button, dialog, iconButton, searchBox } from "../ui.js";
import { problemsUnder } from "./columns.js";
import { newStep, stepForm } from "./step-form.js";

/** It edits the column's field in place, and then calls `onChange`. */
export function chainEditor(column, processors, onChange) {
  const [row, settings] = [h("ol.chain", { "aria-label": `Steps of ${column.name}` }), h("div")];
  const steps = () => column.field.processors ?? [];
  let chosen = steps()[0];
  let dragged = null;
  let problems = [];

  function edit(change, next = chosen) {
    const all = [...steps()];
    change(all);
    if (all.length) column.field.processors = all;
    else delete column.field.processors;
    choose(next);
    onChange();
  }

  function choose(step) {
    chosen = step;
    draw();
  }

  function move(step, to) {
    if (to < 0 || to >= steps().length) return;
    edit((all) => all.splice(to, 0, ...all.splice(all.indexOf(step), 1)), step);
  }

  function chip(step, index) {
    const onkeydown = (event) => {
      const by = event.altKey && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!by) return;
      event.preventDefault();
      move(step, index + by);
      focusOn(row, `step:${steps().indexOf(step)}`);
    };
    const handlers = {
      ondragstart(event) {
        dragged = step;
        event.dataTransfer.setData("text/plain", step.type);
      },
      ondragend: () => (dragged = null),
      ondragover(event) {
        if (!dragged || dragged === step) return;
        event.preventDefault();
        event.currentTarget.classList.add("target");
      },
      ondragleave: (event) => event.currentTarget.classList.remove("target"),
      ondrop(event) {
        event.preventDefault();
        if (dragged) move(dragged, index);
      },
    };
    const properties = {
      draggable: true,
      "aria-pressed": step === chosen,
      "data-key": `step:${index}`,
      onclick: () => choose(step),
      onkeydown,
    };
    return h("li", handlers, h("button.step", properties, step.type));
  }

  function add() {
    pickProcessor(processors, (definition) => {
      const step = newStep(definition);
      edit((all) => all.push(step), step);
      (
        settings.querySelector("[data-argument]") ?? row.querySelector("[aria-pressed=true]")
      ).focus();
    });
  }

  function draw() {
    fill(
      row,
      steps().map(chip),
      h("li", button("Add step", add, { symbol: "plus", kind: "dashed", "data-key": "add" })),
    );
    fill(settings, chosen && settingsOf(chosen));
    showProblems(problems);
  }

  function settingsOf(step) {
    const definition = processors.find((one) => one.name === step.type) ?? {
      help: "",
      arguments: [],
    };
    const index = steps().indexOf(step);
    const remove = () => {
      edit((all) => all.splice(index, 1), steps()[index + 1] ?? steps()[index - 1] ?? null);
      focusOn(row, "add");
    };
    const tools = [
      iconButton("Move earlier", "left", () => move(step, index - 1), index === 0),
      iconButton("Move later", "right", () => move(step, index + 1), index === steps().length - 1),
      iconButton("Remove step", "close", remove),
    ];
    const about = h("p", h("strong", step.type), " ", h("span.quiet", prose(definition.help)));
    return h(
      ".step-settings",
      h(".spread", about, h(".buttons", tools)),
      h(".arguments", stepForm(step, definition, onChange)),
    );
  }

  /** Marks what is at fault without drawing the form anew, since the user may be typing in it. */
  function showProblems(found) {
    problems = found;
    const under = (index, ...rest) =>
      problemsUnder(problems, [...column.path, "processors", String(index), ...rest]).length > 0;
    row
      .querySelectorAll(".step")
      .forEach((one, index) => one.classList.toggle("bad", under(index)));
    for (const control of settings.querySelectorAll("[data-argument]")) {
      control.ariaInvalid = under(steps().indexOf(chosen), control.dataset.argument)
        ? "true"
        : null;
    }
  }

  draw();
  return { element: h(".stack.tight", row, settings), showProblems };
}

function pickProcessor(processors, onPick) {
  const list = h("ul.choices");
  const option = (one) => {
    const onclick = () => {
      shown.close();
      onPick(one);
    };
    return h(
      "li",
      h(
        "button",
        { onclick },
        h("div", h("code", one.name), h("small", prose(one.help))),
        icon("plus"),
      ),
    );
  };
  const draw = (text) => {
    const named = (one) => one.name.includes(text);
    const found = processors
      .filter((one) => named(one) || one.help.toLowerCase().includes(text))
      .sort((a, b) => named(b) - named(a));
    fill(list, found.length ? found.map(option) : h("li.state", "No processor matches."));
  };
  const search = searchBox("Search processors", {
    oninput: (event) => draw(event.target.value.trim().toLowerCase()),
    onkeydown(event) {
      if (event.key !== "Enter") return;
      event.preventDefault();
      list.querySelector("button")?.click();
    },
  });
  draw("");
  const shown = dialog("Add a step", "question", h(".stack", search, list));
  search.querySelector("input").focus();
}
