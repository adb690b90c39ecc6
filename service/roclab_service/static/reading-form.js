// The controls for what a table alone does not settle. The service's messages name their keys.
import { el, field, menu } from "./dom.js";

const AS_FOUND = [undefined, "As found"];
const SEPARATORS = [
  AS_FOUND,
  ["\t", "Tab"],
  [",", "Comma"],
  [";", "Semicolon"],
  ["|", "Bar"],
  [" ", "Space"],
];
const MARKS = [AS_FOUND, [".", "Point"], [",", "Comma"]];

/** Keeps `fileOptions` and `declared` up to date, as keys of a spec. */
export function readingForm(fileOptions, declared, onChange) {
  const setter = (keys, key) => (value) => {
    keys[key] = value || undefined;
    onChange();
  };
  const typed = (tag, properties, set, parse) =>
    el(tag, { ...properties, onchange: ({ target }) => set(parse(target.value)) });
  const lines = (key) =>
    typed("textarea", { rows: 2 }, setter(declared, key), (text) => text.match(/\S.*/g));
  return el(
    "details",
    {},
    el("summary", {}, "How to read the table"),
    el(
      "div",
      { className: "pair" },
      field("Sheet", typed("input", {}, setter(fileOptions, "sheet"), String)),
      field(
        "Header row",
        typed("input", { type: "number", min: 1 }, setter(fileOptions, "header_row"), Number),
      ),
      field("Separator", menu(SEPARATORS, undefined, setter(fileOptions, "separator"))),
      field("Decimal mark", menu(MARKS, undefined, setter(fileOptions, "decimal"))),
      field("Missing values, one a line", lines("missing")),
      field("Real values, one a line", lines("real")),
    ),
  );
}
