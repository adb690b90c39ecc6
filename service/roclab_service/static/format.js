// Figures as text.

const UNDEFINED = "–";
const OPERATORS = { ">=": "≥", "<=": "≤" };

export const count = (number) => number.toLocaleString("en");

export const words = (code) => code.replaceAll("_", " ");

/** Like toFixed, but an exact tie goes to the even digit, as it does in the reports. */
function fixed(value, places) {
  const isTie = Math.abs(value * 2 ** (places + 1)) % 2 === 1;
  const scale = 10 ** places;
  return (isTie ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(places);
}

export const decimals = (places) => (value) =>
  Number.isFinite(value) ? fixed(value, places).replace("-", "−") : UNDEFINED;

export function percent(value) {
  if (!Number.isFinite(value)) return UNDEFINED;
  const text = fixed(100 * value, 1);
  // Rounding must not claim that none or all were found.
  if (value > 0 && text === "0.0") return "<0.1%";
  return value < 1 && text === "100.0" ? ">99.9%" : `${text}%`;
}

export const pValue = (value) => (value !== null && value < 0.001 ? "<0.001" : decimals(3)(value));

export const level = (confidence) => `${Number((100 * confidence).toFixed(4))}%`;

export function interval(limits, format) {
  if (!limits) return "";
  const [low, high] = limits;
  return `${low === null ? "−∞" : format(low)} to ${high === null ? "∞" : format(high)}`;
}

/** When a result is positive. The threshold is never rounded, so the rule gives its own table. */
export function rule(operator, threshold, { unit }) {
  if (threshold === null) return "never";
  return [OPERATORS[operator] ?? operator, threshold, unit]
    .filter((part) => part !== null)
    .join(" ");
}
