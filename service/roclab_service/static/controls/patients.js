// The fields that say who has the condition, what is measured, and how the study was designed.
import { isObject, listOf, setAt } from "../paths.js";
import { nothing, only, under } from "./bind.js";
import { entries } from "./form.js";
import { number, numberOrText, several, text } from "./inputs.js";
import { INTERVALS, MARKERS, READING_RULES, ownLabels } from "./markers.js";
import { choice, column, columns, flag, labelOptions, labels } from "./pickers.js";
import { order, perColumn, pills } from "./pickers.js";

const NONE = [[undefined, "None"]];
const numbers = ({ sample }) => sample.columns.filter(({ type }) => type === "number");
const labelsOf = (name, { sample }) => labelOptions(sample.column(name)?.labels);
const oneOrMore = (values) => (Array.isArray(values) && values.length === 1 ? values[0] : values);

/** Whether the sample has one of these designs. */
const is =
  (...designs) =>
  ({ data }) =>
    designs.includes(data.design ?? "binary");
const isNot =
  (...designs) =>
  (scope) =>
    !is(...designs)(scope);

function designOf(spec) {
  if (spec.outcome?.time) return "follow-up";
  if (spec.outcome?.order) return "stages";
  return ["classes", "readers", "screen"].find((key) => spec[key]);
}

/** Each label of the outcome starts as a class, whose score is still to be chosen. */
function listClasses({ data, sample }) {
  const found = data.design === "classes" && sample.column(data.outcome?.column)?.labels;
  if (found) data.classes ??= found.map(({ label }) => ({ label }));
}

const DESIGN = {
  key: "design",
  label: "Kind of study",
  widget: choice([
    ["binary", "A condition is present or absent"],
    ["follow-up", "An event during follow-up"],
    ["stages", "A condition in ordered stages"],
    ["classes", "Several classes, with a score for each"],
    ["readers", "Several readers rate the same cases"],
    ["screen", "Rank every column as a marker"],
  ]),
  usual: "binary",
  send: nothing,
  load: designOf,
  onSet: listClasses,
};

const outcomeLabels = (scope) => scope.column?.labels?.length ?? Infinity;
const hasOutcome = ({ data }) => data.outcome?.column !== undefined;
const isMeasured = (scope) => scope.column?.type === "number" && outcomeLabels(scope) > 2;
const isRange = ({ data }) => data.isRange;

/** What was said of one column's labels must not pass to another's. */
function onNewOutcome({ data, sample }, old) {
  const { column: name, time } = data.outcome ?? {};
  data.outcome = { column: name, ...(time && { time }) };
  const isNewTable = !sample.column(old);
  const stays = ({ column: own }) => own !== name && (!isNewTable || sample.column(own));
  const markers = data.markers?.filter(stays);
  setAt(data, "markers", markers?.length ? markers : undefined);
  delete data.classes;
  listClasses({ data, sample });
  const { type, labels: listed } = sample.column(name) ?? {};
  setAt(data, "isRange", (type === "number" && !listed) || undefined);
}

function strangeLabel(scope) {
  const known = scope.column?.labels?.map(({ label }) => `${label}`.toLowerCase());
  const chosen = listOf(scope.data.outcome.positive).map((label) => `${label}`.toLowerCase());
  const isStrange = known && scope.sample.hasOldChoices && !chosen.some((c) => known.includes(c));
  return isStrange && "Say which label of this table means that the condition is present.";
}

const RANGE = [
  {
    key: "positive/min",
    label: "Present from",
    widget: number,
    half: true,
    needs: ({ data }) =>
      data.outcome.positive?.max === undefined && "Type the values that define the condition.",
  },
  { key: "positive/max", label: "Present up to", widget: number, half: true },
  {
    key: "negative/min",
    label: "Absent from",
    widget: number,
    placeholder: "All others",
    half: true,
  },
  {
    key: "negative/max",
    label: "Absent up to",
    widget: number,
    placeholder: "All others",
    half: true,
  },
  ...under("read_as", READING_RULES),
];

const LABELS = [
  {
    key: "positive",
    label: (scope) =>
      is("follow-up")(scope) ? "The event occurred when" : "The condition is present when",
    widget: labels(ownLabels, { isSingle: (scope) => outcomeLabels(scope) <= 2 }),
    needs: (scope) =>
      `Say which label means that the ${is("follow-up")(scope) ? "event occurred" : "condition is present"}.`,
    check: strangeLabel,
    send: oneOrMore,
  },
  {
    key: "negative",
    label: (scope) =>
      is("follow-up")(scope) ? "Follow-up ended without it when" : "It is absent when",
    widget: labels(ownLabels),
    offer: (scope) => outcomeLabels(scope) > 2,
    needs: (scope) => {
      const { positive, any } = scope.data.outcome;
      const isOpen = scope.column?.labels && outcomeLabels(scope) - listOf(positive).length > 1;
      const meaning = is("follow-up")(scope)
        ? "follow-up ended without the event"
        : "the condition is absent";
      return isOpen && !any && `Say which labels mean that ${meaning}.`;
    },
    hint: "Patients with any other label are left out, and counted.",
    send: oneOrMore,
  },
  {
    key: "competing",
    label: "Another event came first when",
    widget: labels(ownLabels),
    when: is("follow-up"),
    offer: (scope) => outcomeLabels(scope) > 2,
    send: oneOrMore,
  },
];

const hasSides = (scope) => hasOutcome(scope) && isNot("stages", "classes")(scope);

const OUTCOME = [
  {
    key: "outcome/column",
    label: "Outcome",
    widget: column(),
    needs: "Choose the column that holds the outcome.",
    onSet: onNewOutcome,
  },
  ...only(hasSides, [
    {
      key: "isRange",
      label: "A range of values defines the condition",
      widget: flag,
      offer: isMeasured,
      send: nothing,
      load: (spec) => isObject(spec.outcome?.positive) || undefined,
    },
    ...only(isRange, under("outcome", RANGE)),
    ...only((scope) => !isRange(scope), under("outcome", LABELS)),
    {
      key: "outcome/any",
      label: "Present if any of a patient’s rows says so",
      widget: flag,
      offer: ({ sample }) => sample.isJoined,
    },
  ]),
];

const requiredColumn = (key, label, from) => ({
  key,
  label,
  widget: column({ from }),
  needs: `Choose the ${label[0].toLowerCase()}${label.slice(1)}.`,
});

const OF_DESIGNS = [
  ...only(is("follow-up"), [
    requiredColumn("outcome/time", "Column of follow-up times", numbers),
    {
      key: "horizons",
      label: "Times at which to judge the markers",
      widget: several(number),
      needs: "Type one or more times at which to judge the markers.",
      hint: "In the unit of the follow-up times.",
    },
  ]),
  {
    key: "outcome/order",
    label: "Order of the stages",
    widget: order(ownLabels),
    when: (scope) => hasOutcome(scope) && is("stages")(scope),
    check: (scope) => listOf(scope.data.outcome.order).length < 2 && "Put the stages in order.",
    hint: "Patients with a label that is not in the list are left out, and counted.",
  },
  {
    key: "classes",
    label: "Classes",
    widget: entries("class"),
    item: [
      {
        key: "label",
        label: "Class",
        widget: choice((scope) => labelsOf(scope.sample.spec.outcome?.column, scope) ?? []),
        needs: "Choose the label of each class.",
        half: true,
      },
      { ...requiredColumn("column", "Column of its score", numbers), half: true },
    ],
    when: (scope) => hasOutcome(scope) && is("classes")(scope),
    check: ({ data }) => listOf(data.classes).length < 2 && "Add each class, with its score.",
  },
  ...only(is("readers"), [
    requiredColumn("readers/reader", "Column of readers"),
    requiredColumn("readers/case", "Column of cases"),
    { key: "readers/modality", label: "Column of modalities", widget: column({ first: NONE }) },
  ]),
  ...only(is("screen"), [
    {
      key: "screen/direction",
      label: "In every column of numbers",
      widget: pills([
        ["higher", "Higher is positive"],
        ["lower", "Lower is positive"],
      ]),
      needs: "Say which results point to the condition.",
    },
    {
      key: "screen/except",
      label: "Columns that are not markers",
      widget: columns({ from: numbers }),
    },
  ]),
];

const predictors =
  (test) =>
  ({ data, sample }) =>
    listOf(data.predictors).filter((name) => {
      const isNumber = sample.column(name)?.type === "number";
      return test(isNumber && !listOf(data.categorical).includes(name));
    });
const [measured, categories] = [predictors((is) => is), predictors((is) => !is)];

const TRANSFORMS = [
  [undefined, "As it is"],
  ["log", "Natural logarithm"],
  ["log2", "Logarithm to base 2"],
  ["log10", "Logarithm to base 10"],
  ["sqrt", "Square root"],
];

const MODEL = [
  { key: "name", label: "Name of the model", widget: text, needs: "Give the model a name." },
  {
    key: "predictors",
    label: "Predictors",
    widget: columns(),
    needs: "Choose the model’s predictors.",
  },
  {
    fold: "More about this model",
    fields: [
      {
        key: "transform",
        label: "Scale",
        widget: perColumn(measured, () => TRANSFORMS),
        offer: (scope) => measured(scope).length,
      },
      {
        key: "categorical",
        label: "Numbers that are codes for categories",
        widget: labels((scope) =>
          measured({ ...scope, data: { predictors: scope.data.predictors } }).map((name) => [
            name,
            name,
          ]),
        ),
      },
      {
        key: "reference",
        label: "Category to compare with",
        widget: perColumn(categories, (own) => [
          [undefined, "The first"],
          ...(labelOptions(own?.labels) ?? []),
        ]),
        offer: (scope) => categories(scope).length,
      },
      INTERVALS,
    ],
  },
];

const splitLabels = labels((scope) => labelsOf(scope.data.split.column, scope));

const SPLIT = [
  {
    key: "split/column",
    alias: "split",
    label: "Column that sets a part aside for validation",
    widget: column({ first: NONE }),
    onSet: ({ data }) => setAt(data, "split", data.split?.column && { column: data.split.column }),
  },
  ...only(
    ({ data }) => data.split?.column,
    [
      {
        key: "split/derivation",
        label: "Choose cutoffs and fit models on",
        widget: splitLabels,
        needs: "Say on which rows to choose cutoffs and fit models.",
      },
      {
        key: "split/validation",
        label: "Judge them on",
        widget: splitLabels,
        needs: "Say on which rows to judge them.",
      },
    ],
  ),
];

const filterLabels = labels(
  (scope) => scope.column?.labels && [...ownLabels(scope), ["", "(empty)"]],
);
const hasFewLabels = (scope) =>
  scope.column?.labels && (scope.column.type === "text" || scope.column.labels.length <= 6);
const CONDITIONS = ["in", "not_in", "min", "max"];

const FILTER = [
  {
    key: "column",
    label: "Filter by",
    widget: column(),
    needs: "Choose the column to filter by.",
    check: ({ data }) =>
      !CONDITIONS.some((key) => key in data) && `Say which values of “${data.column}” to keep.`,
    onSet: ({ data }) => [...CONDITIONS, "read_as"].forEach((key) => delete data[key]),
  },
  ...only(
    ({ data }) => data.column,
    [
      {
        key: "in",
        label: "Keep only",
        widget: filterLabels,
        offer: (s) => hasFewLabels(s) || s.column?.type === "text",
      },
      {
        key: "not_in",
        label: "Leave out",
        widget: filterLabels,
        offer: (s) => hasFewLabels(s) || s.column?.type === "text",
      },
      ...["At least", "At most"].map((label, index) => ({
        key: index ? "max" : "min",
        label,
        widget: numberOrText,
        placeholder: "Number or date",
        half: true,
      })),
      ...under("read_as", READING_RULES),
    ],
  ),
];

/** What every study must say. */
export const ESSENTIALS = [
  DESIGN,
  ...OUTCOME,
  ...OF_DESIGNS,
  { ...MARKERS, when: isNot("classes", "screen") },
];

export const REFINEMENTS = [
  {
    fold: "Groups, counts and sampling",
    fields: [
      {
        key: "group",
        label: "Separate curves for each group in",
        widget: columns({ from: ({ sample }) => sample.columns.filter((one) => one.labels) }),
        send: oneOrMore,
      },
      {
        key: "cluster",
        label: "Column of ids, if a patient has several rows",
        widget: column({ first: NONE }),
        hint: "For example, two eyes or several lesions. The intervals allow for it.",
      },
      {
        key: "count",
        label: "Column of counts, if a row stands for several patients",
        widget: column({ from: numbers, first: NONE }),
      },
      {
        key: "weight",
        label: "Column of sampling weights",
        widget: column({ from: numbers, first: NONE }),
      },
      {
        key: "verification/by",
        alias: "verification",
        label: "Only some were verified, depending on",
        widget: columns(),
        hint: "Patients without an outcome then count as unverified.",
      },
    ],
  },
  {
    fold: "Models and validation",
    fields: [
      {
        key: "models",
        label: "Logistic models, which combine several predictors",
        widget: entries("model", { start: (count) => ({ name: `Model ${count + 1}` }) }),
        item: MODEL,
        when: isNot("classes", "screen"),
      },
      ...SPLIT,
    ],
  },
  {
    fold: "Filters",
    fields: [
      {
        key: "where",
        label: "Use only the rows that pass all filters",
        widget: entries("filter"),
        item: FILTER,
      },
    ],
  },
];
