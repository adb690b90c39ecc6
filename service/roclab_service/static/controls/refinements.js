// The fields for a sample's groups, sampling, models, validation and filters.
import { listOf, setAt } from "../paths.js";
import { only, under } from "./bind.js";
import { NONE, hasMarkers, labelsOf, numbers, oneOrMore } from "./design.js";
import { entries } from "./form.js";
import { numberOrText, text } from "./inputs.js";
import { INTERVALS, READING_RULES, ownLabels } from "./markers.js";
import { column, columns, labelOptions, labels, perColumn } from "./pickers.js";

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
        label: "Logistic models",
        hint: "A model combines several predictors into one score.",
        widget: entries("model", { start: (count) => ({ name: `Model ${count + 1}` }) }),
        item: MODEL,
        when: hasMarkers,
      },
      ...SPLIT,
    ],
  },
  {
    fold: "Filters",
    fields: [
      {
        key: "where",
        label: "Filters",
        isLabelHidden: true,
        hint: "Only the rows that pass every filter are used.",
        widget: entries("filter"),
        item: FILTER,
      },
    ],
  },
];
