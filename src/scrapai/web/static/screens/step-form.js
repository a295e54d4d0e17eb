// The form of one step, made from its processor's definition.

import { parseJson } from "../api.js";
import { h } from "../dom.js";
import { checkbox, labelled, select } from "../ui.js";

export function newStep({ name, arguments: parameters }) {
  const required = parameters.filter((one) => one.required);
  return {
    type: name,
    ...Object.fromEntries(required.map((one) => [one.name, one.choices[0] ?? ""])),
  };
}

/** It edits `step` in place. */
export function stepForm(step, definition, onChange) {
  return definition.arguments.map((parameter) => {
    const set = (value) => {
      if (value === undefined || (!parameter.required && value === parameter.default))
        delete step[parameter.name];
      else step[parameter.name] = value;
      onChange();
    };
    const shared = { "data-key": `argument:${parameter.name}`, "data-argument": parameter.name };
    return control(
      parameter,
      parameter.name in step ? step[parameter.name] : parameter.default,
      set,
      shared,
    );
  });
}

function control(parameter, value, set, shared) {
  const { name, types, required } = parameter;
  const isFlag = types.join() === "boolean";
  if (isFlag && parameter.default !== null) {
    return checkbox(name, {
      ...shared,
      checked: value,
      onchange: (event) => set(event.target.checked),
    });
  }
  const choices = isFlag ? [true, false] : parameter.choices;
  const isOptional = !required && parameter.default === null;
  if (choices.length) {
    const options = [...(isOptional ? [["", "not set"]] : []), ...choices.map(String)];
    const onchange = (event) => set(choices.find((one) => String(one) === event.target.value));
    return labelled(name, select({ ...shared, value: String(value ?? ""), onchange }, options));
  }
  const oninput = ({ target }) =>
    set(target.value === "" && isOptional ? undefined : read(target.value, types));
  const isPlain = typeof value === "string" && read(value, types) === value;
  const text = isPlain ? value : value === null && isOptional ? "" : JSON.stringify(value);
  // Not an input, which would drop the line breaks of a separator.
  const box = h("textarea.line", {
    ...shared,
    rows: 1,
    spellcheck: "false",
    placeholder: isOptional ? "not set" : "",
    value: text,
    oninput,
  });
  return labelled(name, box);
}

/** Text is read as JSON where the argument takes the type that this gives. */
function read(text, types) {
  if (types.join() === "string") return text;
  try {
    const value = parseJson(text);
    const type = Array.isArray(value)
      ? "array"
      : Number.isInteger(value) && !types.includes("number")
        ? "integer"
        : typeof value;
    return !types.length || types.includes(type) ? value : text;
  } catch {
    return text;
  }
}
