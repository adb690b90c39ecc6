/** An element with properties and children. Strings become text, never markup. */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** A description as a paragraph, with `backticks` shown as code. */
export function prose(text) {
  const pieces = text?.split("`").map((piece, index) => (index % 2 ? el("code", {}, piece) : piece));
  return pieces && el("p", {}, pieces);
}

/** Indented JSON, with each list of plain values on one line. */
export function pretty(value, indent = "") {
  const isPlain = (item) => item === null || typeof item !== "object";
  if (isPlain(value)) return JSON.stringify(value);
  const inner = `${indent}  `;
  const isList = Array.isArray(value);
  const [open, close] = isList ? "[]" : "{}";
  const label = (key) => (isList ? "" : `${JSON.stringify(key)}: `);
  const members = Object.entries(value).map(([key, item]) => label(key) + pretty(item, inner));
  const line = open + members.join(", ") + close;
  if (Object.values(value).every(isPlain) && (isList || line.length < 60)) return line;
  return `${open}\n${inner}${members.join(`,\n${inner}`)}\n${indent}${close}`;
}
