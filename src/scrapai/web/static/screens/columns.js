// The columns of a config. Each refers into the config itself, so an edit keeps every other key.

const READERS = ["product", "article"];

/** `name` is dotted for a nested column, and `path` leads to it as in the API's problems. */
export function columnsOf(config) {
  return Object.entries(config.callbacks ?? {}).flatMap(([callback, level]) =>
    inLevel(callback, level, ["callbacks", callback], ""),
  );
}

function inLevel(callback, level, path, prefix) {
  const own = Object.entries(level.extract ?? {}).flatMap(([key, field]) => {
    const where = [...path, "extract", key];
    const column = {
      callback,
      level,
      key,
      field,
      name: prefix + key,
      path: where,
      id: JSON.stringify(where),
    };
    return [column, ...inLevel(callback, field, where, `${column.name}.`)];
  });
  const branches = (level.branches ?? []).flatMap((branch, index) =>
    inLevel(callback, branch, [...path, "branches", String(index)], prefix),
  );
  return [...own, ...branches];
}

/** The columns that built-in readers give. The config does not list them, but the records do. */
export function builtInColumns(config, records) {
  const defined = new Set(columnsOf(config).map((one) => `${one.callback} ${one.name}`));
  const found = new Map();
  for (const { callback, field: name } of records.flatMap((record) => record.values)) {
    const key = `${callback} ${name}`;
    if (!defined.has(key)) found.set(key, { callback, name, id: key, path: [] });
  }
  return [...found.values()];
}

/** The level that a new column of a callback goes into: the innermost, which sees all the rest. */
export function innermostLevel(config, callback) {
  const reader = READERS.find((name) => callback === `parse_${name}`);
  config.callbacks ??= {};
  let level = (config.callbacks[callback] ??= reader ? { [reader]: true } : {});
  while (level.branches?.length === 1) [level] = level.branches;
  return level;
}

/** Whether it is made of other columns or of the time, and so reads nothing from the page. */
export const isDerived = ({ field }) => Boolean(field.from || field.page === "scraped_at");

export function sourceText({ field }) {
  if (!field) return "Built in";
  if (field.from) return `Virtual, from ${field.from.join(", ")}`;
  if (field.page) return field.page === "url" ? "The page's URL" : "Time scraped";
  if (field.first_of) return field.first_of.map((one) => sourceText({ field: one })).join(", or ");
  const place = [field.css, field.xpath, field.json_path, field.column, field.path, field.keys]
    .filter(Boolean)
    .join(" ");
  return field.get?.startsWith("@") ? `${place} ${field.get}` : place;
}

/** A record's last trace of a column: the choices of a `first_of` leave theirs before it. */
export function traceOf(record, column) {
  return record.values.findLast(
    (one) => one.callback === column.callback && one.field === column.name,
  );
}

export function problemsUnder(problems, path) {
  return path.length
    ? problems.filter((one) => path.every((key, index) => one.path[index] === key))
    : [];
}
