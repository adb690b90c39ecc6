// The 2×2 table at one point of a curve, and the four proportions that it gives.
import { el } from "./dom.js";
import { count, percent } from "./format.js";

export function twoByTwo({ positive, negative }, sensitivity, specificity) {
  // Every point is a real one, so these are whole numbers but for rounding error.
  const [tp, tn] = [Math.round(sensitivity * positive), Math.round(specificity * negative)];
  const [fn, fp] = [positive - tp, negative - tn];
  const heading = (text, scope) => el("th", { scope }, text);
  const cell = (number, meaning, className) =>
    el("td", { className }, el("b", {}, count(number)), el("small", {}, meaning));
  const share = (name, part, rest) =>
    el(
      "div",
      {},
      el("dt", {}, name),
      el(
        "dd",
        {},
        el("b", {}, percent(part / (part + rest))),
        el("small", {}, `${part}/${part + rest}`),
      ),
    );
  return [
    el(
      "table",
      { className: "two-by-two", ariaLabel: "2×2 table" },
      el(
        "tr",
        {},
        el("td"),
        heading("Condition present", "col"),
        heading("Condition absent", "col"),
      ),
      el(
        "tr",
        {},
        heading("Test +", "row"),
        cell(tp, "true positive", "right"),
        cell(fp, "false positive", "wrong"),
      ),
      el(
        "tr",
        {},
        heading("Test −", "row"),
        cell(fn, "false negative", "wrong"),
        cell(tn, "true negative", "right"),
      ),
    ),
    el(
      "dl",
      { className: "shares" },
      share("Sensitivity", tp, fn),
      share("Specificity", tn, fp),
      share("Sample PPV", tp, fp),
      share("Sample NPV", tn, fn),
    ),
  ];
}
