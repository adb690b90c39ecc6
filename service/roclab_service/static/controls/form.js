// Draws controls, with their hints, faults, folds and lists.
import { fold, opened } from "../folds.js";
import { changed, flush } from "../updates.js";
import { firstFocusable, h, hint, link } from "../view.js";
import { flatten } from "./bind.js";

/** What the service said of each control's value, by its pointer. */
export const refusals = new Map();

/** Open the folds around a control, and show it even if it would not be offered. */
export function reveal(control) {
  for (let one = control; one; one = one.parent) opened.add(one.name);
}

export function goTo(control) {
  reveal(control);
  changed();
  flush();
  const element = document.getElementById(control.name);
  element.scrollIntoView({ block: "center" });
  firstFocusable(element)?.focus({ preventScroll: true });
}

function isShown(control) {
  if (!control.applies) return false;
  if (control.field.fold) return control.children.some(isShown);
  return control.isOffered || opened.has(control.name);
}

export const form = (controls) =>
  h("div", { class: "form" }, controls.filter(isShown).map(controlView));

/** The controls that have a value, but for lists, which their entries speak for. */
export const settings = (controls) =>
  flatten(controls).filter((one) => one.applies && one.isSet && !one.field.item);

export const settingText = ({ label, text }) => (text ? `${label}: ${text}` : label);

function controlView(control) {
  const { field, widget, name, label } = control;
  if (field.fold) return foldView(control);
  const fault = control.fault || refusals.get(control.pointer);
  const notes = h(
    "div",
    { id: `${encodeURIComponent(name)}-notes`, class: "notes" },
    fault && h("p", { class: "fault" }, fault),
    control.hint && hint(control.hint),
  );
  const props = { key: name, class: `field ${field.half ? "half" : ""}` };
  if (widget.isTick) {
    return h("div", props, h("label", { class: "tick" }, widget.view(control), label), notes);
  }
  if (!widget.isGroup) {
    return h("div", props, h("label", { for: name }, label), widget.view(control), notes);
  }
  const legend = h("legend", { class: field.isLabelHidden ? "unseen" : "" }, label);
  return h("fieldset", { ...props, id: name }, legend, widget.view(control), notes);
}

/** A closed fold lists what is set inside it, so that nothing acts unseen. */
function foldView({ name, label, children }) {
  const inForce = opened.has(name) ? [] : settings(children);
  const summary = [label, inForce.map((one) => h("small", { class: "set" }, settingText(one)))];
  return fold(name, summary, () => form(children));
}

/** The widget of a list of objects. `start(count)` is a new entry, of which `least` must stay. */
export function entries(noun, { start = () => ({}), least = 0 } = {}) {
  return {
    isGroup: true,
    view(control) {
      const all = control.value ?? [];
      const entry = ({ controls }, index) =>
        h(
          "div",
          { class: all.length > least ? "entry boxed" : "entry" },
          form(controls),
          all.length > least &&
            link(`Remove this ${noun}`, () => control.set(all.toSpliced(index, 1))),
        );
      const add = () => control.set([...all, start(all.length)]);
      return [control.items.map(entry), link(`+ Add a ${noun}`, add, { key: "add" })];
    },
  };
}
