// A table as the service read it: its header, its first rows, and what each column holds.
import { h, hint } from "../view.js";

const MOST_COLUMNS = 60;
const TYPES = { number: "numbers", text: "text", empty: "empty" };

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function previewSummary({ name, preview: { table, sheet, header_row: headerRow } }) {
  const header = headerRow ? `headings in row ${headerRow}` : "no headings";
  const setAside = table.set_aside.map(
    ({ count, reason }) =>
      `${count.toLocaleString("en")} set aside: ${reason.replaceAll("_", " ")}`,
  );
  const facts = [name, sheet && `sheet “${sheet}”`, counted(table.rows, "row")];
  return [...facts, headerRow !== null && header, ...setAside].filter(Boolean).join(" · ");
}

const looksLikeItsCells = ({ name, type, labels }) =>
  type === "number" ? /^[<>]?-?[\d.,]+$/.test(name) : labels?.some(({ label }) => label === name);

export const lacksHeader = ({ preview }) =>
  preview?.header_row > 0 && preview.table.columns.some(looksLikeItsCells);

function columnFacts({ type, unit, missing, censored, words, problems }) {
  const facts = [
    TYPES[type],
    unit,
    missing > 0 && `${missing.toLocaleString("en")} missing`,
    censored > 0 && `${censored.toLocaleString("en")} beyond a limit`,
  ];
  const odd = type === "number" && words?.slice(0, 3).map(({ label }) => `“${label}”`);
  const problem = odd?.length
    ? `Not numbers: ${odd.join(", ")}`
    : problems[0]?.message.split(". ")[0];
  return [
    h("small", {}, facts.filter(Boolean).join(" · ")),
    problem && h("small", { class: "fault" }, problem),
  ];
}

export function previewView({ preview: { table, row_numbers: numbers, cells } }) {
  const columns = table.columns.slice(0, MOST_COLUMNS);
  const heading = (column) => h("th", { scope: "col" }, column.name, columnFacts(column));
  const row = (number, index) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, `${number}`),
      columns.map((_, position) => h("td", {}, cells[position][index])),
    );
  return [
    h(
      "div",
      { class: "scroller", tabindex: 0, role: "region", "aria-label": "The table as it was read" },
      h(
        "table",
        { class: "preview" },
        h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "Row"), columns.map(heading))),
        h("tbody", {}, numbers.map(row)),
      ),
    ),
    table.columns.length > MOST_COLUMNS && hint(`These are the first ${MOST_COLUMNS} columns.`),
  ];
}
