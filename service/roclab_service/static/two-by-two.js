// The layout of a 2×2 table, for one that is typed and one that is shown.
import { h } from "./view.js";

export function twoByTwo([tp, fp, fn, tn], label = "2×2 table") {
  const heading = (text, scope) => h("th", { scope }, text);
  const cell = (content, className) => h("td", { class: className }, content);
  return h(
    "table",
    { class: "two-by-two", "aria-label": label },
    h(
      "tr",
      {},
      h("td", {}),
      heading("Condition present", "col"),
      heading("Condition absent", "col"),
    ),
    h("tr", {}, heading("Test +", "row"), cell(tp, "right"), cell(fp, "wrong")),
    h("tr", {}, heading("Test −", "row"), cell(fn, "wrong"), cell(tn, "right")),
  );
}
