// A table of the report. Its cells come formatted, and are shown as they are.
import { changed } from "../updates.js";
import { h, hint, link } from "../view.js";

const FIRST_ROWS = 100;
const MOST_CARDS = 24;

const views = new WeakMap(); // so that a long table is not drawn again at each change elsewhere

export const cellView = ({ text, detail }) => [text, detail && [" ", h("small", {}, detail)]];

export function tableView(table) {
  if (!views.has(table)) views.set(table, drawn(table, FIRST_ROWS));
  return views.get(table);
}

/** Where a table would not fit, each row becomes a card, unless that would make it far too long. */
function breadth({ columns, rows }) {
  if (rows.length > MOST_CARDS || columns.length < 4) return "";
  return columns.length < 8 ? "medium" : "wide";
}

function drawn(table, mostRows) {
  const { name, caption, columns, rows, note } = table;
  const align = (index) => (columns[index].numeric ? "number" : "words");
  const heading = (column, index) => h("th", { scope: "col", class: align(index) }, column.heading);
  const cell = (content, index) =>
    h(
      index ? "td" : "th",
      { scope: !index && "row", class: align(index), "data-heading": columns[index].heading },
      cellView(content),
    );
  function showAll() {
    views.set(table, drawn(table, Infinity));
    changed();
  }
  return h(
    "div",
    { class: "table", key: name },
    h("p", { class: "caption" }, caption),
    h(
      "div",
      { class: "scroller", tabindex: 0, role: "region", "aria-label": name },
      h(
        "table",
        { class: `figures ${breadth(table)}` },
        h("thead", {}, h("tr", {}, columns.map(heading))),
        h(
          "tbody",
          {},
          rows.slice(0, mostRows).map((row) => h("tr", {}, row.map(cell))),
        ),
      ),
    ),
    rows.length > mostRows && link("Show all rows", showAll),
    note && hint(note),
  );
}
