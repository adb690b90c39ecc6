// Views are described with `h` and drawn with `render`, which updates the page in place, so that
// the focus and half-typed text survive. No string is ever read as markup.

const SVG = "http://www.w3.org/2000/svg";
const SVG_TAGS = ["svg", "circle", "polyline"];
const FOCUSABLE = "input:not([hidden]), select, textarea, button:enabled, summary";

const drawnFrom = new WeakMap();

/** An element's description. Children may be nested in lists, and false ones are left out. */
export function h(tag, props, ...children) {
  const kept = children.flat(Infinity).filter(Boolean);
  return { tag, props, children: kept.map((child) => (child.tag ? child : String(child))) };
}

export const hint = (...text) => h("p", { class: "hint" }, text);

export const button = (label, onclick, props = {}) =>
  h("button", { type: "button", onclick, ...props }, label);

export const link = (label, onclick, props = {}) =>
  button(label, onclick, { class: "link", ...props });

export function render(parent, ...children) {
  const ancestry = [];
  for (let one = document.activeElement; one; one = one.parentElement) ancestry.push(one);
  updateChildren(parent, h("", {}, children).children);
  if (document.activeElement === ancestry[0]) return;
  // The focused element has moved or gone. A keyboard user carries on from the nearest that is left.
  const near = ancestry.find((one) => one.isConnected && firstFocusable(one));
  if (near) firstFocusable(near).focus({ preventScroll: true });
}

export const firstFocusable = (element) =>
  element.matches(FOCUSABLE) ? element : element.querySelector(FOCUSABLE);

function identity(node) {
  if (!node?.tag) return typeof node;
  const { key, id, class: classes = "" } = node.props;
  return `${node.tag} ${key ?? id ?? classes.split(" ")[0]}`;
}

function updateChildren(parent, nodes) {
  const spare = Map.groupBy(parent.childNodes, (element) => identity(drawnFrom.get(element)));
  const elements = nodes.map((node) => spare.get(identity(node))?.shift() ?? create(node));
  for (const unused of [...spare.values()].flat()) unused.remove();
  let next = parent.firstChild;
  elements.forEach((element, index) => {
    if (element === next) next = next.nextSibling;
    else parent.insertBefore(element, next);
    update(element, nodes[index]);
  });
}

function create({ tag }) {
  if (!tag) return document.createTextNode("");
  return SVG_TAGS.includes(tag) ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

function update(element, node) {
  const before = drawnFrom.get(element);
  if (node === before) return;
  drawnFrom.set(element, node);
  if (!node.tag) {
    element.data = node;
    return;
  }
  updateChildren(element, node.children);
  const { key, value, checked, ...props } = node.props;
  for (const name of Object.keys({ ...before?.props, ...props })) {
    const setting = props[name];
    if (name.startsWith("on")) element[name] = setting;
    else if (setting === before?.props[name]) continue;
    else if (setting === undefined || setting === false) element.removeAttribute(name);
    else element.setAttribute(name, setting === true ? "" : setting);
  }
  if (checked !== undefined) element.checked = checked;
  const isBeingTyped = element === document.activeElement && element.selectionStart != null;
  if (value === undefined || (isBeingTyped && value === before?.props.value)) return;
  if (element.value !== String(value)) element.value = value;
}
