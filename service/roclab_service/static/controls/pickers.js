// Widgets in which something is picked. Options are [value, text] pairs, or functions of the scope
// that give them. A value that is no longer among them is shown all the same.
import { isObject, listOf } from "../paths.js";
import { button, h, link } from "../view.js";
import { adder, described } from "./inputs.js";

const NOT_IN_TABLE = "(not in this table)";

export const isSame = (one, other) => one === other || String(one) === String(other);
const without = (values, gone) => values.filter((value) => !isSame(value, gone));
const optionsOf = (options, scope) => (typeof options === "function" ? options(scope) : options);
const textOf = (options, value) => options.find(([one]) => isSame(one, value))?.[1] ?? `${value}`;

export const columnName = ({ name, title }) =>
  title ? `${title} (${name})` : name || "(no heading)";

export const labelOptions = (labels) =>
  labels?.map(({ label, count }) => [label, `${label}`, count.toLocaleString("en")]);

export function menu(options, value, set, props, strangeNote = "") {
  const isKnown = options.some(([one]) => isSame(one, value));
  const all = isKnown ? options : [...options, [value, `${value} ${strangeNote}`]];
  return h(
    "select",
    {
      ...props,
      value: all.findIndex(([one]) => isSame(one, value)),
      onchange: ({ target }) => set(all[target.selectedIndex][0]),
    },
    all.map(([, text], index) => h("option", { value: index }, text)),
  );
}

function pill(type, [, text, note], checked, onchange, name) {
  const input = h("input", { type, name, checked, onchange });
  return h("label", { class: "pill", key: text }, input, text, note && h("small", {}, note));
}

export const flag = {
  isTick: true,
  text: (value) => (value ? "" : "no"),
  view: (control) =>
    h("input", {
      ...described(control),
      type: "checkbox",
      checked: Boolean(control.value),
      onchange: ({ target }) => control.set(target.checked || (control.field.usual && false)),
    }),
};

/** One of a list. An option with the value `undefined` leaves the key out. */
export function choice(options, strangeNote) {
  return {
    text: (value, scope) => textOf(optionsOf(options, scope), value),
    has: (value, scope) => optionsOf(options, scope).some(([one]) => one === value),
    view(control) {
      const all = optionsOf(options, control.scope);
      const isOpen = control.value === undefined && all[0]?.[0] !== undefined;
      const shown = isOpen || !all.length ? [[undefined, "Choose…"], ...all] : all;
      return menu(shown, control.value, (v) => control.set(v), described(control), strangeNote);
    },
  };
}

/** One of a few, all in view. */
export function pills(options) {
  return {
    isGroup: true,
    text: choice(options).text,
    view(control) {
      const radio = (option) =>
        pill(
          "radio",
          option,
          isSame(option[0], control.value),
          () => control.set(option[0]),
          control.name,
        );
      return h("div", { class: "pills" }, optionsOf(options, control.scope).map(radio));
    },
  };
}

const everyColumn = ({ sample }) => sample.columns;
const columnOptions = (from, scope) => from(scope).map((one) => [one.name, columnName(one)]);

function unknownColumn(names, { sample }) {
  const unknown = listOf(names).find((name) => name !== "" && !sample.column(name));
  return unknown !== undefined && `The table has no column “${unknown}”.`;
}

/** A column. `first` are options that come before the columns. */
export function column({ from = everyColumn, first = [] } = {}) {
  const options = (scope) => [...first, ...columnOptions(from, scope)];
  return { ...choice(options, NOT_IN_TABLE), fault: unknownColumn };
}

/** Any number of columns. `other` is an option that stands alone in place of them. */
export function columns({ from = everyColumn, other } = {}) {
  const options = (scope) => [...columnOptions(from, scope), ...(other ? [other] : [])];
  return {
    fault: unknownColumn,
    text: (value, scope) =>
      listOf(value)
        .map((one) => textOf(options(scope), one))
        .join(", "),
    view(control) {
      const [all, chosen] = [options(control.scope), listOf(control.value)];
      const chip = (name) =>
        button([textOf(all, name), " ✕"], () => control.set(without(chosen, name)), {
          class: "chip",
          key: name,
          "aria-label": `Remove ${textOf(all, name)}`,
        });
      const add = (name) => control.set(name === "" ? name : [...without(chosen, ""), name]);
      const rest = all.filter(([name]) => !chosen.includes(name));
      const invitation = [undefined, chosen.length ? "Add another…" : "Choose…"];
      return [
        h("div", { class: "pills" }, chosen.map(chip)),
        menu([invitation, ...rest], undefined, add, described(control)),
      ];
    },
  };
}

/** Some of a column's labels. They are typed if it has too many to list, or with `addLabel`. */
export function labels(options, { addLabel, isSingle = () => false } = {}) {
  return {
    isGroup: true,
    holds: (value) => !isObject(value),
    text: (value) =>
      listOf(value)
        .map((label) => (label === "" ? "empty" : label))
        .join(", "),
    view(control) {
      const [listed, chosen] = [options(control.scope), listOf(control.value)];
      const has = (values, label) => values.some((one) => isSame(one, label));
      const others = chosen.filter((label) => !has(listed?.map(([one]) => one) ?? [], label));
      const type = isSingle(control.scope) && chosen.length < 2 ? "radio" : "checkbox";
      const add = (label) =>
        control.set([...(type === "radio" ? [] : without(chosen, label)), label]);
      const toggle = (label) =>
        has(chosen, label) ? control.set(without(chosen, label)) : add(label);
      const one = (option) =>
        pill(type, option, has(chosen, option[0]), () => toggle(option[0]), control.name);
      const all = [...(listed ?? []), ...others.map((label) => [label, `${label}`])];
      return [
        h("div", { class: "pills" }, all.map(one)),
        (addLabel || !listed) && adder(addLabel ?? "Add a label", add),
      ];
    },
  };
}

/** A column's labels, put in order by picking them one after another. No order is suggested. */
export function order(options) {
  return {
    isGroup: true,
    text: (value) => value.join(" < "),
    view(control) {
      const placed = control.value ?? [];
      const entry = (label, index) =>
        h(
          "li",
          { key: label },
          h("span", {}, `${label}`),
          index > 0 &&
            link("↑", () => control.set(without(placed, label).toSpliced(index - 1, 0, label)), {
              key: "up",
              "aria-label": `Move ${label} up`,
            }),
          link("✕", () => control.set(without(placed, label)), { "aria-label": `Remove ${label}` }),
        );
      const waiting = (options(control.scope) ?? [])
        .filter(([label]) => !placed.some((one) => isSame(one, label)))
        .map(([label, text]) =>
          button(text, () => control.set([...placed, label]), { class: "chip", key: text }),
        );
      const invitation = placed.length ? "Next higher:" : "Pick the lowest:";
      return [
        h("ol", { class: "order" }, placed.map(entry)),
        waiting.length > 0 && h("div", { class: "pills" }, h("small", {}, invitation), waiting),
      ];
    },
  };
}

/** A choice for each of some columns, as an object by their names. */
export function perColumn(names, options) {
  return {
    isGroup: true,
    text: (value) =>
      Object.entries(value)
        .map((pair) => pair.join(": "))
        .join(", "),
    view(control) {
      const chosen = new Map(Object.entries(control.value ?? {}));
      const set = (name, value) => {
        const entries = [...new Map(chosen).set(name, value)];
        control.set(Object.fromEntries(entries.filter(([, kept]) => kept !== undefined)));
      };
      const row = (name) => {
        const own = options(control.scope.sample.column(name));
        const select = menu(own, chosen.get(name), (value) => set(name, value), {
          "aria-label": `${control.label}: ${name}`,
        });
        return h("label", { class: "inline", key: name }, name, select);
      };
      return [...new Set([...names(control.scope), ...chosen.keys()])].map(row);
    },
  };
}
