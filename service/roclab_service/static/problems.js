// The service's refusals, in the page's words. Their messages name keys of the spec: each key
// becomes the name of its control, with a button that goes there or that sets the value.
import { goTo } from "./controls/form.js";
import { isObject, isWithin, listOf } from "./paths.js";
import { button, h, hint, link } from "./view.js";

const MOST_CHARACTERS = 60; // of the line, on either side of the cell
const MOST_FAULTS = 3;
const KEY = /"([^"]*)"(?:: ("[^"]*"|\[[^\]]*\]|\{[^}]*\}|true|false))?/g;
const CELL = /^"(.+)" is not (?:a number|one of the levels)/s;

/** The control of a key that lies nearest to the fault: a marker's before the whole table's. */
function controlOf(key, { pointer }, controls) {
  const place = (pointer ?? "").split("/");
  const nearness = ({ pointer: own }) => {
    const parents = own.split("/").slice(0, -1);
    const shared = parents.findIndex((part, index) => part !== place[index]);
    return shared < 0 ? parents.length : shared - 1 / 2;
  };
  const named = controls.filter(
    ({ field, applies }) =>
      applies && field.key && (field.alias === key || `/${field.key}`.endsWith(`/${key}`)),
  );
  return named.toSorted((one, other) => nearness(other) - nearness(one))[0];
}

/** The control whose value a fault is about. */
export function faultyControl({ pointer }, controls) {
  const isAbout = ({ pointer: own, scope, field }) =>
    own && (isWithin(pointer ?? "", own) || pointer === `${scope.pointer}/${field.alias}`);
  const control = controls.findLast(isAbout);
  return control?.field.isImplied || control?.field.item ? undefined : control;
}

/** The name and the action of a button that gives a control the value which a message proposes. */
function fix(control, value) {
  function apply() {
    const old = control.value;
    if (Array.isArray(value)) control.set([...listOf(old), ...value]);
    else control.set(isObject(value) ? { ...value, ...old } : value);
    if (isObject(value)) goTo(control);
  }
  const text = !isObject(value) && control.widget.text?.(value, control.scope);
  return [text ? `${control.label}: ${text}` : control.label, apply];
}

const clear = (control) => [
  `Do without: ${control.label}`,
  () => control.set(control.field.usual === true ? false : undefined),
];

const visit = (control) => [`${control.label}…`, () => goTo(control)];

function parsed(json) {
  try {
    return JSON.parse(json.replace("FACTOR", '""'));
  } catch {
    return undefined;
  }
}

/** A fault's message with the names of controls in place of keys, and its remedies by their names. */
export function translate(fault, controls) {
  const remedies = new Map();
  const cell = fault.message.match(CELL)?.[1];
  const isColumn = (word) => controls.some(({ scope }) => scope.sample?.column(word));
  let last;

  function inWords(whole, word, json, at, message) {
    if (cell && at <= cell.length) return whole;
    if (!json && last?.widget.has?.(word, last.scope)) {
      remedies.set(...fix(last, word));
      return `“${last.widget.text(word, last.scope)}”`;
    }
    const control = word && controlOf(word, fault, controls);
    if (!control) return whole;
    last = control;
    const proposed = json && word !== control.field.alias ? parsed(json) : undefined;
    const value = word === "missing" && cell ? [cell] : proposed;
    const isUnwanted = /leave out (either )?$/i.test(message.slice(0, at));
    const [name, action] =
      value !== undefined ? fix(control, value) : isUnwanted ? clear(control) : visit(control);
    remedies.set(name, action);
    if (proposed !== undefined) return `“${name}”`;
    return isColumn(word) ? whole : `“${control.label}”`;
  }

  const message = fault.message.replaceAll(' in "long"', "").replace(KEY, inWords);
  const own = faultyControl(fault, controls);
  if (own && !remedies.size) remedies.set(...visit(own));
  // The buttons say the rest of a message about a cell, which would be the same for each.
  const [start] = fault.message.match(CELL) ?? [];
  return { message: start ? `${start}. Correct it, or say what it means.` : message, remedies };
}

/** `tableOf(fault)` is the table that a fault lies in. */
export function problemView(problem, controls, tableOf, retry) {
  const byPlace = Map.groupBy(problem.errors, ({ pointer, column }) => `${pointer} ${column}`);
  const items = [...byPlace.values()].map((faults) =>
    placeView(faults, controls, tableOf(faults[0])),
  );
  return h(
    "section",
    { class: "card problem" },
    h("h2", {}, items.length ? "Something needs mending" : "That did not work"),
    items.length ? h("ul", {}, items) : [h("p", {}, problem.message), button("Try again", retry)],
  );
}

/** The first few faults of one column or key, and then their remedies, each once. */
function placeView(faults, controls, table) {
  const distinct = [...Map.groupBy(faults, ({ message }) => message).values()];
  const shown = distinct
    .slice(0, MOST_FAULTS)
    .map(([fault]) => ({ fault, ...translate(fault, controls) }));
  const remedies = new Map(shown.flatMap((one) => [...one.remedies]));
  const remedy = ([name, action]) => button(name, action, { class: "fix", key: name });
  return h(
    "li",
    {},
    shown.map(({ fault, message }) => faultView(fault, message, table)),
    faults.length > shown.length && hint("More rows have faults like these."),
    h("div", { class: "buttons" }, [...remedies].map(remedy)),
  );
}

function faultView(fault, message, table) {
  const place = [
    (fault.row || fault.column) && table.name,
    fault.row && `Row ${fault.row.toLocaleString("en")}`,
    fault.column && `column “${fault.column}”`,
  ];
  const cell = fault.row && table.text && locate(fault, table);
  return [
    h("b", {}, place.filter(Boolean).join(", ")),
    h("p", {}, message),
    cell && excerpt(cell, fault.row, table),
  ];
}

/** Where a fault's cell lies in the text; its whole line, unless that plainly has one cell a column. */
function locate({ row, column }, { text, preview }) {
  const lines = text.split("\n", row);
  if (lines.length < row) return null;
  const line = lines.pop();
  const lengthOf = (parts) => parts.reduce((sum, part) => sum + part.length + 1, 0);
  const offset = lengthOf(lines);
  const { separator, columns = [] } = preview?.table ?? {};
  const cells = separator ? line.split(separator) : [];
  const position = columns.findIndex(({ name }) => name === column);
  if (position < 0 || cells.length !== columns.length)
    return { offset, line, start: 0, end: line.length };
  const start = lengthOf(cells.slice(0, position));
  return { offset, line, start, end: start + cells[position].length };
}

function excerpt({ offset, line, start, end }, row, { version }) {
  function select() {
    const textBox = document.querySelector(`textarea[data-version="${version}"]`);
    textBox?.focus();
    textBox?.setSelectionRange(offset + start, offset + end);
    textBox?.scroll(0, (row - 2) * parseFloat(getComputedStyle(textBox).lineHeight));
  }
  const before = line.slice(0, start).slice(-MOST_CHARACTERS);
  const marked = h("mark", {}, line.slice(start, end).slice(0, 4 * MOST_CHARACTERS) || " ");
  return h(
    "div",
    { class: "excerpt" },
    h("code", {}, before, marked, line.slice(end, end + MOST_CHARACTERS)),
    link("Go to the cell", select),
  );
}
