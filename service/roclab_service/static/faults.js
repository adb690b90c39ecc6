// A problem in words, with each fault's cell named and, in pasted text, shown.
import { el } from "./dom.js";
import { count } from "./format.js";

const MOST_CHARACTERS = 60; // of the line, on either side of the cell

/** `sampleOf(fault)` is the sample whose table a fault lies in. */
export function problemView(problem, sampleOf, onRetry) {
  const isInput = problem.errors?.length > 0;
  const message = problem.status === 401 ? "Enter a valid API key to go on." : problem.message;
  return el(
    "section",
    { className: "card problem" },
    el("h2", {}, isInput ? "Something needs mending" : "That did not work"),
    isInput
      ? el(
          "ul",
          {},
          problem.errors.map((fault) => faultView(fault, sampleOf(fault))),
        )
      : el("p", {}, message),
    !isInput && el("button", { onclick: onRetry }, "Try again"),
  );
}

function faultView(fault, sample) {
  const place = [
    sample.element.matches(":only-child")
      ? sample.table.name
      : (sample.name ?? `Sample ${sample.number}`),
    fault.row && `Row ${count(fault.row)}`,
    fault.column && `column “${fault.column}”`,
    !fault.row && !fault.column && fault.pointer,
  ];
  const cell = fault.row && typeof sample.table === "string" && locate(fault, sample);
  return el(
    "li",
    {},
    el("b", {}, place.filter(Boolean).join(", ")),
    el("p", {}, fault.message),
    cell && excerpt(cell, fault.row, sample),
  );
}

/** Where a fault's cell lies in the text; its whole line, unless that plainly has one cell a column. */
function locate({ row, column }, { table, dataset }) {
  const lines = table.split("\n", row);
  if (lines.length < row) return null;
  const line = lines.pop();
  const offset = lines.reduce((sum, earlier) => sum + earlier.length + 1, 0);
  const cells = dataset?.separator ? line.split(dataset.separator) : [];
  const position = dataset?.columns.findIndex(({ name }) => name === column);
  if (!(position >= 0 && cells.length === dataset.columns.length))
    return { offset, line, start: 0, end: line.length };
  const start = cells.slice(0, position).reduce((sum, earlier) => sum + earlier.length + 1, 0);
  return { offset, line, start, end: start + cells[position].length };
}

function excerpt({ offset, line, start, end }, row, { textBox }) {
  function select() {
    textBox.focus();
    textBox.setSelectionRange(offset + start, offset + end);
    textBox.scrollTop = (row - 2) * parseFloat(getComputedStyle(textBox).lineHeight);
  }
  const before = line.slice(0, start).slice(-MOST_CHARACTERS);
  const marked = el("mark", {}, line.slice(start, end).slice(0, 4 * MOST_CHARACTERS) || " ");
  return el(
    "div",
    { className: "excerpt" },
    el("code", {}, before, marked, line.slice(end, end + MOST_CHARACTERS)),
    el("button", { className: "link", onclick: select }, "Go to the cell"),
  );
}
