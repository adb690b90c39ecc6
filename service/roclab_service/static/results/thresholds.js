// A threshold that moves along a curve of the report's ROC figure, with its row of the table.
import { menu } from "../controls/pickers.js";
import { twoByTwo } from "../two-by-two.js";
import { changed } from "../updates.js";
import { h, link } from "../view.js";
import { cellView } from "./table.js";

const COUNTS = {
  TP: "true positive",
  FP: "false positive",
  FN: "false negative",
  TN: "true negative",
};

// The user's place outlasts a new result, for as long as the curve and its cutoff are the same.
const place = { curve: null, offset: 0, rule: null, cutoff: null, row: 0 };

/** The chosen curve's table of thresholds, or until that has come the last that was shown. */
export function currentThresholds(result) {
  const first = result.hasCurves && result.thresholds().value;
  if (!first) return null;
  const curve = first.curves.find(({ name }) => name === place.curve)?.number ?? first.number;
  const offset = place.offset < first.total ? place.offset : 0;
  const isFirst = curve === first.number && !offset;
  const thresholds = isFirst ? first : result.thresholds({ curve, offset }).value;
  if (thresholds) result.shownThresholds = thresholds;
  return result.shownThresholds ?? first;
}

const ruleAt = ({ table }, row) => table.rows[row]?.[0].text;
const nameOf = ({ curves, number }) => curves.find((curve) => curve.number === number).name;
const cutoffOf = (thresholds) => `${nameOf(thresholds)} ${ruleAt(thresholds, thresholds.start)}`;

function currentRow(thresholds) {
  const isKept =
    place.cutoff === cutoffOf(thresholds) && place.rule === ruleAt(thresholds, place.row);
  return isKept ? place.row : thresholds.start;
}

function moveTo(thresholds, row) {
  Object.assign(place, { row, rule: ruleAt(thresholds, row), cutoff: cutoffOf(thresholds) });
  changed();
}

function choose(curve, offset = 0) {
  Object.assign(place, { curve, offset });
  changed();
}

/** Links to the rest of a curve that has more points than one table holds. */
export function moreThresholds(thresholds) {
  const { offset, total, table } = thresholds;
  const next = offset + table.rows.length;
  return h(
    "div",
    { class: "links" },
    offset > 0 && link("First thresholds", () => choose(nameOf(thresholds))),
    next < total &&
      link("Further thresholds", () => choose(nameOf(thresholds), next), { key: "next" }),
  );
}

export function thresholdPanel(thresholds) {
  const { curves, table } = thresholds;
  const [name, row] = [nameOf(thresholds), currentRow(thresholds)];
  const [rule, ...cells] = table.rows[row];
  const byHeading = new Map(cells.map((cell, index) => [table.columns[index + 1].heading, cell]));
  const count = ([heading, meaning]) => [
    h("b", {}, byHeading.get(heading).text),
    h("small", {}, meaning),
  ];
  const measure = ([heading, cell]) =>
    !(heading in COUNTS) && h("div", {}, h("dt", {}, heading), h("dd", {}, cellView(cell)));
  const options = curves.map((curve) => [curve.name, curve.name]);
  const chosen = curves.find((curve) => curve.name === place.curve)?.name ?? name;
  return h(
    "div",
    { class: "panel", "aria-busy": `${chosen !== name}` },
    h("h3", {}, "Try another threshold"),
    curves.length > 1 && menu(options, chosen, choose, { "aria-label": "Curve" }),
    h("p", { class: "rule" }, `${name} is positive for `, h("output", {}, rule.text)),
    h("input", {
      type: "range",
      "aria-label": "Threshold",
      "aria-valuetext": rule.text,
      max: table.rows.length - 1,
      value: row,
      oninput: ({ target }) => moveTo(thresholds, target.valueAsNumber),
    }),
    moreThresholds(thresholds),
    byHeading.has("TP") && twoByTwo(Object.entries(COUNTS).map(count), `2×2 table of ${name}`),
    h("dl", { class: "measures" }, [...byHeading].map(measure)),
    h("p", { class: "hint" }, table.note),
    row !== thresholds.start &&
      link("Back to the cutoff", () => moveTo(thresholds, thresholds.start)),
  );
}

/** What lies over the figure: the chosen curve picked out, and a handle to drag along it. */
export function thresholdHandle(thresholds, { viewBox, area: [left, top, width, height] }) {
  const points = thresholds.sensitivity.map((sensitivity, index) => [
    left + width * (1 - thresholds.specificity[index]),
    top + height * (1 - sensitivity),
  ]);
  const [cx, cy] = points[currentRow(thresholds)];

  function follow({ currentTarget: svg, clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    const distances = points.map(([across, down]) => Math.hypot(across - x, down - y));
    if (y < top + 1.05 * height) moveTo(thresholds, distances.indexOf(Math.min(...distances)));
  }
  // A finger that lands on the figure may be scrolling, so only its tap counts.
  function onpointerdown(event) {
    if (event.pointerType === "touch") return;
    event.currentTarget.setPointerCapture(event.pointerId);
    follow(event);
  }
  const onpointermove = (event) =>
    event.pointerType !== "touch" &&
    event.currentTarget.hasPointerCapture(event.pointerId) &&
    follow(event);
  return h(
    "svg",
    {
      class: "overlay",
      viewBox,
      "aria-hidden": "true",
      onpointerdown,
      onpointermove,
      onclick: follow,
    },
    thresholds.curves.length > 1 && h("polyline", { class: "chosen", points: points.join(" ") }),
    h("polyline", { class: "guides", points: [left, cy, cx, cy, cx, top + height].join(" ") }),
    h("circle", { class: "handle", cx, cy, r: width / 50 }),
  );
}
