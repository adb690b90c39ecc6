// Ways to build elements. None of them reads a string as markup.
import { el } from "../docs/dom.js";

export { el };

export const byId = (id) => document.getElementById(id);

/** Like `el`, for SVG. */
export function shape(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

export const hint = (...text) => el("p", { className: "hint" }, text);

export const field = (label, control) =>
  el("label", { className: "field" }, label, Object.assign(control, { ariaLabel: label }));

/** A list of [value, text] choices, of any type of value. The first holds until one is chosen. */
export function menu(choices, chosen, onChoice, ariaLabel = null) {
  const options = choices.map(([value, text]) =>
    el("option", { selected: value === chosen }, text),
  );
  const select = el("select", { ariaLabel }, options);
  select.onchange = () => onChoice(choices[select.selectedIndex][0]);
  return select;
}
