// Widgets into which something is typed. A widget has a `view` of its control, the `text` that
// sums up a value, and perhaps a `fault`. Text that cannot be read is kept as it was typed.
import { h, link } from "../view.js";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const AMBIGUOUS = /^[+-]?[1-9]\d{0,2},\d{3}$/;

/** Moving the point in the text keeps 0.7% from becoming 0.006999999999999999. */
function shifted(number, places) {
  const [digits, exponent] = number.toExponential().split("e");
  return Number(`${digits}e${Number(exponent) + places}`);
}

function readNumber(text) {
  const plain = text.replace("−", "-").replace(",", ".");
  return NUMBER.test(plain) && !AMBIGUOUS.test(text) && isFinite(plain) ? Number(plain) : text;
}

function numberFault(value) {
  if (AMBIGUOUS.test(value)) return "Write a point for decimals, and no mark for thousands.";
  return typeof value === "number" ? undefined : "Type a number.";
}

/** The properties that tie an element to its control's label, hint and fault. */
export const described = (control) => ({
  id: control.name,
  "aria-describedby": `${encodeURIComponent(control.name)}-notes`,
  "aria-invalid": control.fault && "true",
});

/** A box whose text is taken when it is left, or on Enter. */
export function box({ read, write = String, inputmode }, value, set, props) {
  return h("input", {
    autocomplete: "off",
    spellcheck: "false",
    inputmode,
    ...props,
    value: value === undefined ? "" : write(value),
    onchange: ({ target }) => set(target.value.trim() ? read(target.value.trim()) : undefined),
  });
}

export function typed(rules) {
  const view = (control) =>
    box(rules, control.value, (value) => control.set(value), {
      ...described(control),
      placeholder: control.field.placeholder,
    });
  return { text: (value) => (rules.write ?? String)(value), ...rules, view };
}

export const text = typed({ read: String });

export const number = typed({ read: readNumber, fault: numberFault });

/** A number, or else a label, a date or a limit such as <5. */
export const numberOrText = typed({
  read: readNumber,
  fault: (value) => AMBIGUOUS.test(value) && numberFault(value),
});

const inPercent = (value) => (typeof value === "number" ? `${shifted(value, 2)}%` : value);

/** A proportion, typed as a percentage. */
export const percent = typed({
  inputmode: "decimal",
  read(typedText) {
    const value = readNumber(typedText.replace(/\s*%$/, ""));
    return typeof value === "number" ? shifted(value, -2) : typedText;
  },
  write: inPercent,
  fault: (value) => !(value >= 0 && value <= 1) && "Type a percentage from 0 to 100.",
});

/** Several values of another widget. "10,20" might be one number or two, so it is not read. */
export function several({ read, write = String, fault }) {
  const isUnclear = (part) => typeof part === "string" && part.includes(",");
  return typed({
    read: (all) =>
      all
        .split(/,?(?:[\s;]+(?![\s%])|$)/)
        .filter(Boolean)
        .map((part) => (isUnclear(part) ? part : read(part))),
    write: (values) => values.map((value) => write(value)).join("; "),
    fault: (values) =>
      values.some(isUnclear)
        ? "Write a point for decimals, and a space between numbers."
        : values.map((value) => fault(value)).find(Boolean),
  });
}

/** Two percentages, of which the first is 0 and the second 100 unless they are typed. */
export const percentRange = {
  isGroup: true,
  text: (ends) => ends.map(inPercent).join(" to "),
  fault: (ends) => ends.map(percent.fault).find(Boolean),
  view(control) {
    const end = (word, index) => {
      const set = (value) =>
        control.set(value === undefined ? value : (control.value ?? [0, 1]).with(index, value));
      return h("label", { class: "inline" }, word, box(percent, control.value?.[index], set));
    };
    return h("div", { class: "row" }, ["from", "to"].map(end));
  },
};

/** A box that hands on what is typed, and is then empty again. */
export const adder = (label, add) =>
  h("input", {
    key: "adder",
    "aria-label": label,
    placeholder: `${label}…`,
    autocomplete: "off",
    onchange({ target }) {
      const typedText = target.value.trim();
      target.value = "";
      if (typedText) add(typedText);
    },
  });

/** A typed value for each of some names. `suggested(scope)` gives the names that are offered. */
export function mapping(widget, { verb, addLabel, suggested = () => [] }) {
  return {
    isGroup: true,
    text: (pairs) =>
      Object.entries(pairs)
        .map(([name, value]) => `${name} ${verb} ${value}`)
        .join(", "),
    fault: (pairs) =>
      Object.entries(pairs)
        .map(([name, value]) => (value === "" ? `Fill in “${name}”.` : widget.fault?.(value)))
        .find(Boolean),
    view(control) {
      const pairs = new Map(Object.entries(control.value ?? {}));
      const set = (name, value) => {
        const entries = [...new Map(pairs).set(name, value)];
        control.set(Object.fromEntries(entries.filter(([, kept]) => kept !== undefined)));
      };
      const row = (name) =>
        h(
          "div",
          { class: "row", key: name },
          h(
            "label",
            { class: "inline" },
            `${name} ${verb}`,
            box(widget, pairs.get(name), (value) => set(name, value)),
          ),
          pairs.has(name) && link("✕", () => set(name), { "aria-label": `Remove ${name}` }),
        );
      const names = new Set([...suggested(control.scope).map(String), ...pairs.keys()]);
      return [[...names].map(row), adder(addLabel, (name) => set(name, pairs.get(name) ?? ""))];
    },
  };
}

/** A value that the page has no control for. It can be seen and removed. */
export const verbatim = {
  isGroup: true,
  text: (value) => JSON.stringify(value),
  view: (control) =>
    h(
      "div",
      { class: "row" },
      h("code", {}, control.text),
      link("Remove", () => control.set(undefined)),
    ),
};
