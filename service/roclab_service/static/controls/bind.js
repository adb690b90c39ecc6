// Ties the declared fields to the values that they edit.
//
// A field is an object with these keys, of which a control needs the first three.
//   key      Where its value lies in the spec, such as "long/window/anchor".
//   label    What the user reads. `hint` adds a sentence, and `half` sets two fields in a row.
//   widget   How it is edited: see inputs.js and pickers.js.
//   when     If false, the field is not shown and its value is not sent, though it is kept.
//   offer    If false, it is shown only once it has a value or an error names it.
//   needs    What to ask of the user while it has no value.
//   check    What to ask of the user whatever its value, if anything.
//   usual    The value until another is chosen. It is the service's own, unless `isPreset`.
//   send     Turns the value into the spec's. `load` finds it again in a spec that is loaded.
//   alias    Another word by which the service's errors may mean it.
//   includes The object that a tick puts into the spec.
//   onSet    What else changes with it.
//   fold     In place of a key: the title of a group of `fields` that opens on request.
//   item     The fields of each entry, if the value is a list of objects.
// Of the rest, `isEvident` keeps a setting out of the list above the results, `isLabelHidden` leaves
// its label to screen readers, and `isImplied` leaves the whole control to its list's widget.
// Most may be functions of the scope, which holds the `data` that keys refer to, the `sample`, all
// `samples`, the study's `options`, and the `column` that the data are about.
import { isWithin, leaves, setAt, valueAt } from "../paths.js";
import { changed } from "../updates.js";
import { verbatim } from "./inputs.js";

const inScope = (setting, scope) => (typeof setting === "function" ? setting(scope) : setting);
const isMet = (condition, scope) => !condition || Boolean(condition(scope));

/** Fields whose keys lie further down in the spec. */
export const under = (prefix, fields) => fields.map((f) => ({ ...f, key: `${prefix}/${f.key}` }));

/** Fields that apply only on one further condition. */
export const only = (condition, fields) =>
  fields.map((field) => ({
    ...field,
    when: (scope) => condition(scope) && isMet(field.when, scope),
  }));

/** The `send` of a field that only steers the page. */
export const nothing = () => undefined;

/** The controls of some data. A key that no field declares gets one too, so that it is seen. */
export function bind(fields, scope, parent = null) {
  const keys = declaredKeys(fields);
  const others = leaves(scope.data)
    .filter((path) => !keys.some((key) => isWithin(path, key) || isWithin(key, path)))
    .map((key) => ({ key, label: `From the loaded spec: ${key}`, widget: verbatim }));
  return [...fields, ...others].map((field) => new Control(field, scope, parent));
}

export const declaredKeys = (fields) =>
  fields.flatMap((field) => (field.fold ? declaredKeys(field.fields) : field.key));

/** These controls and all that lie within them. */
export const flatten = (controls) => controls.flatMap((one) => [one, ...flatten(one.children)]);

class Control {
  items = [];
  children = [];

  constructor(field, scope, parent) {
    Object.assign(this, { field, scope, parent });
    this.applies = (parent?.applies ?? true) && isMet(field.when, scope);
    this.label = inScope(field.fold ?? field.label, scope);
    if (field.fold) {
      this.name = `${scope.name}/${this.label}`;
      this.children = field.fields.map((inner) => new Control(inner, scope, this));
      return;
    }
    this.name = `${scope.name}/${field.key}`;
    this.pointer = `${scope.pointer}/${field.key}`;
    this.widget = inScope(field.widget, scope);
    const stored = valueAt(scope.data, field.key);
    this.value = (this.widget.holds?.(stored) ?? true) ? (stored ?? field.usual) : undefined;
    if (field.item) this.items = (this.value ?? []).map(this.#item, this);
    this.children = this.items.flatMap(({ controls }) => controls);
  }

  #item(data, index) {
    const column = this.scope.sample?.column(data.column);
    const place = { name: `${this.name}/${index}`, pointer: `${this.pointer}/${index}` };
    return {
      data,
      controls: bind(this.field.item, { ...this.scope, ...place, data, column }, this),
    };
  }

  get isSet() {
    return this.value !== undefined && this.value !== this.field.usual;
  }

  get isOffered() {
    return this.isSet || isMet(this.field.offer, this.scope);
  }

  get hint() {
    return inScope(this.field.hint, this.scope);
  }

  /** What is wrong with the value as it was typed or chosen. */
  get fault() {
    return this.value === undefined ? undefined : this.widget.fault?.(this.value, this.scope);
  }

  /** What the user has still to do here before there can be an analysis. */
  get nextStep() {
    if (this.fault) return `${this.label}: ${this.fault}`;
    const need = this.value === undefined && inScope(this.field.needs, this.scope);
    return need || this.field.check?.(this.scope);
  }

  get text() {
    return this.widget.text?.(this.value, this.scope) ?? "";
  }

  set(value) {
    const isEmpty = typeof value === "object" && !Object.keys(value).length;
    const isUsual = value === this.field.usual;
    setAt(this.scope.data, this.field.key, isEmpty || isUsual ? undefined : value);
    this.field.onSet?.(this.scope, this.value);
    changed();
  }
}
