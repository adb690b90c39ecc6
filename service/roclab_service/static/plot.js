// The ROC plot, as SVG.
import { shape } from "./dom.js";

const [LEFT, TOP, SIDE, RIGHT, BOTTOM] = [54, 12, 380, 14, 46];
const TICKS = [0, 0.2, 0.4, 0.6, 0.8, 1];
const COLOURS = 6;
const DASHES = ["none", "7 3", "2 3", "9 3 2 3", "13 4"];
const MOST_BANDS = 3; // past that, only the chosen curve's is shaded

const x = (specificity) => LEFT + SIDE * (1 - specificity);
const y = (sensitivity) => TOP + SIDE * (1 - sensitivity);
const corners = (specificities, sensitivities) =>
  specificities.map(
    (specificity, index) => `${x(specificity).toFixed(2)},${y(sensitivities[index]).toFixed(2)}`,
  );

export const colourClass = (index) => `colour-${index % COLOURS}`;

export const stroke = (index, points) =>
  shape("polyline", { class: "line", points, "stroke-dasharray": DASHES[index % DASHES.length] });

export class Plot {
  #layers;
  #handle = shape("circle", { class: "handle", r: 7 });
  #guides = shape("polyline", { class: "guides" });

  /** `onPoint(sensitivity, specificity, isFirst)` follows a pointer that is pressed on the plot. */
  constructor(curves, onPoint) {
    this.#layers = curves.map(layer);
    this.element = shape(
      "svg",
      {
        class: curves.length > MOST_BANDS ? "plot crowded" : "plot",
        viewBox: `0 0 ${LEFT + SIDE + RIGHT} ${TOP + SIDE + BOTTOM}`,
        role: "img",
        "aria-label": "ROC curves: sensitivity against 1 − specificity",
      },
      frame(),
      this.#layers,
      this.#guides,
      this.#handle,
    );
    const follow = (event) => {
      const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(
        this.element.getScreenCTM().inverse(),
      );
      onPoint(
        1 - (point.y - TOP) / SIDE,
        1 - (point.x - LEFT) / SIDE,
        event.type === "pointerdown",
      );
    };
    this.element.onpointerdown = (event) => {
      event.preventDefault(); // which leaves the focus where `onPoint` puts it
      this.element.setPointerCapture(event.pointerId);
      follow(event);
    };
    this.element.onpointermove = (event) =>
      this.element.hasPointerCapture(event.pointerId) && follow(event);
  }

  mark(chosen, sensitivity, specificity) {
    this.#layers.forEach((one, index) => one.classList.toggle("chosen", index === chosen));
    const [across, down] = [x(specificity), y(sensitivity)];
    this.#handle.setAttribute("class", `handle ${colourClass(chosen)}`);
    this.#handle.setAttribute("cx", across);
    this.#handle.setAttribute("cy", down);
    this.#guides.setAttribute("points", `${x(1)},${down} ${across},${down} ${across},${y(0)}`);
  }
}

function frame() {
  const label = (text, attributes) =>
    shape("text", { "text-anchor": "middle", ...attributes }, text);
  const ticks = TICKS.map((tick) => [
    shape("path", {
      class: "grid",
      d: `M${x(1 - tick)} ${y(0)}V${y(1)}M${x(1)} ${y(tick)}H${x(0)}`,
    }),
    label(tick.toFixed(1), { x: x(1 - tick), y: y(0) + 18 }),
    label(tick.toFixed(1), { x: LEFT - 18, y: y(tick) + 4 }),
  ]);
  return [
    ticks,
    shape("path", { class: "chance", d: `M${x(1)} ${y(0)}L${x(0)} ${y(1)}` }),
    label("1 − specificity", { class: "axis", x: x(0.5), y: y(0) + 40 }),
    label("Sensitivity", { class: "axis", transform: `translate(12 ${y(0.5)}) rotate(-90)` }),
  ];
}

function layer({ points, band, cutoffs }, index) {
  const outline = band && [
    ...corners(band.specificity, band.upper),
    ...corners(band.specificity, band.lower).reverse(),
  ];
  const dots = cutoffs.map(({ sensitivity, specificity }) =>
    shape("circle", {
      class: "cutoff",
      r: 3.5,
      cx: x(specificity.estimate),
      cy: y(sensitivity.estimate),
    }),
  );
  return shape(
    "g",
    { class: colourClass(index) },
    outline && shape("polygon", { class: "band", points: outline.join(" ") }),
    stroke(index, corners(points.specificity, points.sensitivity).join(" ")),
    dots,
  );
}
