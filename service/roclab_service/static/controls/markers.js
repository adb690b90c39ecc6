// The markers: which columns they are, and what is said of each.
import { listOf } from "../paths.js";
import { changed } from "../updates.js";
import { h, hint } from "../view.js";
import { nothing, only } from "./bind.js";
import { form } from "./form.js";
import { mapping, number, numberOrText, several, text, typed } from "./inputs.js";
import { choice, column, columnName, columns, flag } from "./pickers.js";
import { isSame, labelOptions, labels, order, pills } from "./pickers.js";

const [MOST_UNSEARCHED, MOST_LISTED] = [12, 60];
const MOST_NUMERIC_GRADES = 5;

export const ownLabels = (scope) => labelOptions(scope.column?.labels);
const words = (scope) => scope.column?.words ?? [];
const hasWords = (scope) => words(scope).length > 0;
const mayBeGraded = (scope) =>
  hasWords(scope) && scope.column.labels?.length - words(scope).length <= MOST_NUMERIC_GRADES;
const isYesNo = ({ data }) => data.direction === "labels";
const isScale = (scope) => !isYesNo(scope);

/** The column's texts that are no numbers, and that the user has not yet given a meaning. */
function unexplained(scope, ...keys) {
  const { data, sample } = scope;
  const explained = [...listOf(sample.spec.missing), ...keys.flatMap((key) => listOf(data[key]))];
  if (keys.includes("recode")) explained.push(...Object.keys(data.recode ?? {}));
  return words(scope).filter(({ label }) => !explained.some((one) => isSame(one, label)));
}

/** A lone odd text is likelier a typo, which the service will point to by its row. */
function askForMeanings(scope) {
  const open = unexplained(scope, "levels", "missing", "recode");
  if (scope.data.levels?.length === 1) return `Put the labels of “${scope.column?.name}” in order.`;
  const isDue = scope.data.levels || scope.column?.type === "text" || open.some((w) => w.count > 1);
  if (!isDue || !open.length) return undefined;
  const advice = mayBeGraded(scope) ? "Put its labels in order, or say" : "Say";
  return `“${scope.column.name}” holds “${open[0].label}”. ${advice} what that stands for.`;
}

export const roleColumn = (from) =>
  column({
    from,
    first: [
      [undefined, "Found by content"],
      ["", "There is none"],
    ],
  });

const LEVELS = {
  key: "levels",
  label: "Order of the labels",
  widget: order(ownLabels),
  offer: mayBeGraded,
};
const MEANINGS = [
  {
    key: "missing",
    label: "Values that mean no result",
    widget: labels((scope) => labelOptions(unexplained(scope, "levels", "recode")), {
      addLabel: "Add a value",
    }),
  },
  {
    key: "recode",
    label: "Texts that stand for a value",
    widget: mapping(numberOrText, {
      verb: "stands for",
      addLabel: "Add a text",
      suggested: (scope) => unexplained(scope, "levels", "missing").map(({ label }) => label),
    }),
    hint: "For example, ND may stand for <0.01.",
  },
];
const [MISSING, RECODE] = MEANINGS;
const NUMBERS = [
  {
    key: "censored",
    label: "Results beyond a limit",
    widget: choice([
      ["strict", "Stop if their order is uncertain"],
      ["collapse", "Tie all within the widest limit"],
    ]),
    usual: "strict",
    offer: (scope) => scope.column?.censored,
  },
  {
    key: "real",
    label: "Values that are real results",
    widget: labels(() => [], { addLabel: "Add a value" }),
    offer: nothing,
  },
  {
    key: "unit",
    label: "Unit",
    widget: text,
    needs: ({ data }) => data.conversions && "Type the unit that the others are converted into.",
  },
  {
    key: "conversions",
    label: "Conversions into that unit",
    widget: mapping(number, { verb: "is multiplied by", addLabel: "Add another unit" }),
  },
  ...only(
    ({ sample }) => !sample.hasTests,
    [
      { key: "sign_column", label: "Column of < and > signs", widget: roleColumn() },
      { key: "unit_column", label: "Column of units", widget: roleColumn() },
      { key: "status_column", label: "Column of statuses", widget: roleColumn() },
    ],
  ),
];

/** How to read the numbers of an outcome or a filter. Each appears when an error names it. */
export const READING_RULES = [LEVELS, ...MEANINGS, ...NUMBERS].map((field) => ({
  ...field,
  offer: nothing,
  needs: undefined,
}));

const thresholds = several(numberOrText);

export const INTERVALS = {
  key: "intervals",
  label: "Likelihood ratios between these thresholds",
  widget: typed({
    read: (all) => (all.toLowerCase() === "each" ? "each" : thresholds.read(all)),
    write: (value) => thresholds.write(listOf(value)),
    fault: (value) => thresholds.fault(listOf(value)),
  }),
  placeholder: "Such as 10 50 100, or each",
};

const MARKER = [
  { key: "column", label: "Column", widget: column(), isImplied: true },
  {
    key: "direction",
    label: ({ data }) => `Which results of ${data.column} point to the condition`,
    isLabelHidden: true,
    widget: pills((scope) => [
      ["higher", "Higher is positive"],
      ["lower", "Lower is positive"],
      ...(isYesNo(scope) || scope.column?.labels?.length <= 6 ? [["labels", "Yes/no test"]] : []),
    ]),
    needs: ({ data }) => `Say which results of “${data.column}” point to the condition.`,
    send: (direction) => (direction === "labels" ? undefined : direction),
    load: (data) => (data.positive === undefined ? data.direction : "labels"),
  },
  ...only(isYesNo, [
    {
      key: "positive",
      label: "The test is positive when",
      widget: labels(ownLabels, { isSingle: (scope) => scope.column?.labels?.length <= 2 }),
      needs: ({ data }) => `Say which result of “${data.column}” is positive.`,
    },
    {
      key: "negative",
      label: "The test is negative when",
      widget: labels(ownLabels),
      offer: (scope) => scope.column?.labels?.length > 2,
      hint: "Any other result is left out, and counted.",
    },
  ]),
  ...only(
    (scope) => isScale(scope) && scope.data.direction,
    [
      {
        ...LEVELS,
        check: (scope) => (scope.data.levels || mayBeGraded(scope)) && askForMeanings(scope),
      },
    ],
  ),
  ...only(
    (scope) => isScale(scope) && scope.data.direction && hasWords(scope),
    [MISSING, { ...RECODE, check: askForMeanings }],
  ),
  {
    fold: ({ data }) => `More about ${data.column}`,
    fields: [
      { key: "name", label: "Name in the report", widget: text },
      ...only((scope) => isYesNo(scope) || !hasWords(scope), MEANINGS),
      ...only(isScale, [
        ...NUMBERS,
        { key: "probability", label: "These are predicted probabilities", widget: flag },
        { key: "adjust", label: "Adjust for", widget: columns() },
        INTERVALS,
      ]),
    ],
  },
];

const searches = new WeakMap();

function candidates(sample) {
  const { outcome, long } = sample.spec;
  const taken = [
    outcome?.column,
    ...(sample.isJoined ? [long?.subject, long?.outcomes?.subject] : []),
  ];
  const all = sample.hasTests ? [...sample.tests, ...sample.outcomeColumns] : sample.columns;
  const isUsable = ({ name, type, labels: listed, words: texts }) =>
    !taken.includes(name) && (type === "number" || (type === "text" && (listed || texts)));
  return all.filter(isUsable);
}

/** A tick for each column that could be a marker, and below a ticked one its controls. */
const ticks = {
  isGroup: true,
  view(control) {
    const { sample } = control.scope;
    const markers = control.value ?? [];
    const texts = new Map(candidates(sample).map((one) => [one.name, columnName(one)]));
    for (const { column: name } of markers) if (!texts.has(name)) texts.set(name, name);
    const items = Map.groupBy(control.items, ({ data }) => data.column);
    const sought = (searches.get(sample) ?? "").toLowerCase();
    const found = [...texts].filter(([, shown]) => shown.toLowerCase().includes(sought));
    const listed = new Set(found.slice(0, MOST_LISTED).map(([name]) => name));

    function row([name, shown]) {
      const own = items.get(name) ?? [];
      const onchange = () =>
        control.set(
          own.length ? markers.filter((m) => m.column !== name) : [...markers, { column: name }],
        );
      return h(
        "div",
        { class: "marker", key: name, role: "group", "aria-label": `Marker ${shown}` },
        h(
          "label",
          { class: "tick" },
          h("input", { type: "checkbox", checked: own.length > 0, onchange }),
          shown,
        ),
        own.length > 0 &&
          !sample.column(name) &&
          h("p", { class: "fault" }, "This is not in the table."),
        own.map(({ controls }) => form(controls.filter(({ field }) => !field.isImplied))),
      );
    }
    function oninput({ target }) {
      searches.set(sample, target.value);
      changed();
    }
    const search = { type: "search", "aria-label": "Find a marker", placeholder: "Find a marker…" };
    return [
      (texts.size > MOST_UNSEARCHED || sought) && h("input", { ...search, oninput }),
      [...texts].filter(([name]) => listed.has(name) || items.has(name)).map(row),
      found.length > MOST_LISTED && hint("There are more. Search for them by name."),
    ];
  },
};

export const MARKERS = {
  key: "markers",
  label: "Tests or markers",
  widget: ticks,
  item: MARKER,
  needs: ({ data }) => !data.models && "Tick one or more markers.",
};
