// The plot with its legend, and a threshold that moves along the chosen curve.
import { el, fill, hint, shape } from "./dom.js";
import { count, decimals, interval, level, rule } from "./format.js";
import { Plot, colourClass, stroke } from "./plot.js";
import { twoByTwo } from "./two-by-two.js";

const REACH = 0.03; // a press this near another curve picks that one

/** `position` holds the curve and point in view, and so carries them over a redrawing. */
export function curvesView(result, position) {
  const curves = result.curves.filter((curve) => curve.points);
  if (!curves.length) return hint("There is no curve to draw.");
  const slider = el("input", { type: "range", min: 0, ariaLabel: "Threshold" });
  const [ruleText, counts, note] = [el("output"), el("div"), hint()];
  const plot = new Plot(curves, follow);
  const entries = curves.map((curve, index) =>
    legendEntry(curve, index, result.provenance.spec.confidence, () => move(index)),
  );

  function move(chosen, point = firstCutoff(curves[chosen])) {
    Object.assign(position, { chosen, point });
    const curve = curves[chosen];
    const { threshold, sensitivity, specificity, thinned, total } = curve.points;
    const text = rule(curve.direction === "higher" ? ">=" : "<=", threshold[point], curve.scale);
    entries[chosen].control.checked = true;
    // The slider runs as the marker's values do, from low to high.
    Object.assign(slider, { max: threshold.length - 1, className: colourClass(chosen) });
    Object.assign(slider, { value: alongSlider(curve, point), ariaValueText: text });
    plot.mark(chosen, sensitivity[point], specificity[point]);
    fill(ruleText, text);
    fill(counts, twoByTwo(curve.cases, sensitivity[point], specificity[point]));
    const steps =
      thinned && ` The slider has ${count(threshold.length)} of ${count(total)} thresholds.`;
    fill(note, "Drag on the plot, or use the arrow keys.", steps);
  }

  function follow(sensitivity, specificity, mayChangeCurve) {
    const near = curves.map((curve) => nearest(curve.points, sensitivity, specificity));
    let { chosen } = position;
    if (mayChangeCurve && near[chosen].distance > REACH) {
      const distances = near.map(({ distance }) => distance);
      const least = Math.min(...distances);
      if (least <= REACH) chosen = distances.indexOf(least);
    }
    move(chosen, near[chosen].point);
    slider.focus({ preventScroll: true });
  }

  slider.oninput = () =>
    move(position.chosen, alongSlider(curves[position.chosen], slider.valueAsNumber));
  move(position.chosen ?? 0, position.point);
  return [
    plot.element,
    el(
      "div",
      { className: "panel" },
      el("div", { className: "legend", role: "radiogroup", ariaLabel: "Curve" }, entries),
      el("p", { className: "rule" }, "Positive if ", ruleText),
      slider,
      counts,
      note,
    ),
  ];
}

const alongSlider = ({ direction, points }, index) =>
  direction === "higher" ? points.threshold.length - 1 - index : index;

function nearest(points, sensitivity, specificity) {
  let best = { distance: Infinity };
  points.sensitivity.forEach((height, point) => {
    const distance = Math.hypot(height - sensitivity, points.specificity[point] - specificity);
    if (distance < best.distance) best = { point, distance };
  });
  return best;
}

function firstCutoff({ points, cutoffs: [cutoff] }) {
  return nearest(points, cutoff?.sensitivity.estimate ?? 1, cutoff?.specificity.estimate ?? 1)
    .point;
}

function legendEntry({ name, auc }, index, confidence, onchange) {
  const limits = auc.ci ? ` (${level(confidence)} CI ${interval(auc.ci, decimals(3))})` : "";
  return el(
    "label",
    { className: colourClass(index) },
    el("input", { type: "radio", name: "curve", onchange }),
    shape("svg", { viewBox: "0 0 28 8", "aria-hidden": true }, stroke(index, "0,4 28,4")),
    el("span", {}, el("b", {}, name), el("small", {}, `AUC ${decimals(3)(auc.estimate)}${limits}`)),
  );
}
