// The fields that say what to compute, for all samples.
import { listOf } from "../paths.js";
import { nothing, only, under } from "./bind.js";
import { entries } from "./form.js";
import { number, numberOrText, percent, percentRange, several, text } from "./inputs.js";
import { choice, flag } from "./pickers.js";

function testsOf({ table, spec: { design, classes = [], markers = [], models = [] } }) {
  if (table.counts) return [{ column: "Test", direction: "labels" }];
  return { classes, screen: [] }[design] ?? [...markers, ...models];
}

const tests = ({ samples }) => samples.flatMap(testsOf);
const isYesNo = ({ direction }) => direction === "labels";
const nameOf = (test) => test.name ?? test.column;
const asOptions = (names) => [...new Set(names)].map((name) => [name, `${name}`]);

const hasCurves = ({ samples }) => samples.some(({ spec }) => spec.design !== "screen");

/** Whether any curve has more than the one point of a yes/no test. */
const hasScale = (scope) =>
  hasCurves(scope) && !(tests(scope).length && tests(scope).every(isYesNo));

/** The curves of different classes answer different questions, so they make no pair. */
const hasPairs = (scope) =>
  hasCurves(scope) &&
  (scope.samples.length > 1 ||
    scope.samples.some(
      (sample) =>
        sample.spec.group || (sample.spec.design !== "classes" && testsOf(sample).length > 1),
    ));

const hasModels = (scope) => tests(scope).some((one) => one.predictors);
const hasProbabilities = (scope) => hasModels(scope) || tests(scope).some((one) => one.probability);

function levels(scope) {
  const meant = tests(scope).filter((test) =>
    [undefined, nameOf(test)].includes(scope.data.marker),
  );
  return meant.every((test) => test.levels) ? meant.flatMap((test) => test.levels) : [];
}

const purpose =
  (...methods) =>
  ({ data }) =>
    methods.includes(data.method);

const CUTOFF = [
  {
    key: "method",
    label: "Purpose of the cutoff",
    widget: choice([
      ["youden", "Balanced (Youden’s index)"],
      ["min_sensitivity", "Screening: miss few patients"],
      ["min_specificity", "Confirming: few false alarms"],
      ["fixed", "Prespecified: I give the cutoff"],
      ["closest_to_corner", "Nearest to a perfect test"],
      ["cost", "Least cost of errors"],
    ]),
  },
  {
    key: "target",
    label: ({ data }) =>
      data.method === "min_sensitivity" ? "Sensitivity of at least" : "Specificity of at least",
    widget: percent,
    usual: 0.9,
    isPreset: true,
    when: purpose("min_sensitivity", "min_specificity"),
  },
  ...only(purpose("fixed"), [
    {
      key: "threshold",
      label: "Cutoff",
      widget: (scope) => (levels(scope).length ? choice(asOptions(levels(scope))) : numberOrText),
      needs: "Give the prespecified cutoff.",
    },
    {
      key: "inclusive",
      label: "A result equal to the cutoff is positive",
      widget: flag,
      usual: true,
    },
  ]),
  {
    key: "cost_ratio",
    label: "False alarms that one missed patient is worth",
    widget: number,
    needs: "Say how many false alarms one missed patient is worth.",
    when: purpose("cost"),
  },
  {
    key: "marker",
    label: "This cutoff is for",
    widget: choice((scope) => [
      [undefined, "Every marker"],
      ...asOptions(tests(scope).map(nameOf)),
    ]),
    offer: (scope) =>
      tests(scope).length > 1 &&
      (scope.data.method === "fixed" || scope.options.cutoffs.length > 1),
  },
];

function references(scope) {
  const groups = scope.samples.flatMap((sample) => {
    const [only, ...others] = listOf(sample.spec.group);
    return (!others.length && sample.column(only)?.labels?.map(({ label }) => label)) || [];
  });
  const samples = scope.samples.length > 1 ? scope.samples.map(({ spec }) => spec.name) : [];
  return [...tests(scope).map(nameOf), ...groups, ...samples.filter(Boolean)];
}

const method = ({ data }) => data.compare?.method ?? "delong";

const COMPARISON = [
  {
    key: "reference",
    label: "Compare",
    widget: choice((scope) => [
      [undefined, "Every pair"],
      ...asOptions(references(scope)).map(([name, shown]) => [name, `Each with ${shown}`]),
    ]),
  },
  {
    key: "method",
    label: "Method of comparison",
    widget: choice([
      [undefined, "DeLong’s test of the AUCs"],
      ["bootstrap", "Bootstrap"],
      ["venkatraman", "Venkatraman’s test of the whole curves"],
    ]),
  },
  ...only(
    (scope) => method(scope) === "bootstrap",
    [
      {
        key: "measure",
        label: "What to compare",
        widget: choice([
          [undefined, "AUC"],
          ["partial_auc", "Partial AUC"],
          ["sensitivity", "Sensitivity at a given specificity"],
        ]),
      },
      {
        key: "specificity",
        label: "At a specificity of",
        widget: percent,
        usual: 0.9,
        isPreset: true,
        when: ({ data }) => data.compare.measure === "sensitivity",
      },
    ],
  ),
  ...only(
    (scope) => method(scope) !== "venkatraman",
    [
      {
        key: "alternative",
        label: "Question",
        widget: choice([
          ["two_sided", "Do they differ?"],
          ["greater", "Is the first better?"],
          ["less", "Is the first worse?"],
        ]),
        usual: "two_sided",
      },
      {
        key: "margin",
        label: "Margin of non-inferiority",
        widget: number,
        placeholder: "Such as 0.05",
      },
    ],
  ),
];

/** A tick that puts a whole object into the spec, with or without keys of its own. */
const inclusion = (key, label, usual) => ({
  key: `with_${key}`,
  alias: key,
  label,
  widget: flag,
  usual,
  includes: key,
  send: nothing,
  load: (spec) => (Boolean(spec[key]) === Boolean(usual) ? undefined : !usual),
});
const included =
  (key, usual) =>
  ({ data }) =>
    data[`with_${key}`] ?? usual;

const RESAMPLING = [
  { key: "replicates", label: "Resamples", widget: number, usual: 2000, half: true },
  // A fixed seed makes the page, its report and its curl command all agree.
  { key: "seed", label: "Seed", widget: number, usual: 1, isPreset: true, half: true },
  {
    key: "method",
    label: "Kind of bootstrap",
    widget: choice([
      ["bayesian", "Bayesian"],
      ["percentile", "Percentile, as in pROC"],
    ]),
    usual: "bayesian",
  },
  { key: "band", label: "Confidence band", widget: flag, usual: true },
  {
    key: "simultaneous",
    label: "A band that holds the whole curve at once",
    widget: flag,
    when: ({ data }) => data.bootstrap?.band !== false,
  },
];

const CUTOFFS = {
  key: "cutoffs",
  label: "Cutoffs",
  isLabelHidden: true,
  widget: entries("cutoff", { start: () => ({ method: "fixed" }), least: 1 }),
  item: CUTOFF,
  when: hasScale,
};

export const OPTIONS = [
  CUTOFFS,
  {
    fold: "Prevalence and confidence level",
    fields: [
      {
        key: "prevalence",
        label: "Prevalence",
        widget: percent,
        placeholder: "That of the sample",
        hint: "Predictive values depend on it. Give it for a case-control study.",
        when: hasCurves,
      },
      {
        key: "pre_test",
        label: "Pre-test probabilities",
        widget: several(percent),
        placeholder: "Such as 5% 20%",
        when: hasCurves,
      },
      { key: "confidence", label: "Confidence level", widget: percent, usual: 0.95, half: true },
      {
        key: "proportion_interval",
        label: "Intervals of proportions",
        widget: choice([
          ["modified_wilson", "Modified Wilson"],
          ["wilson", "Wilson, as in textbooks"],
          ["clopper_pearson", "Exact"],
        ]),
        usual: "modified_wilson",
        half: true,
      },
    ],
  },
  {
    fold: "Comparisons",
    when: hasPairs,
    fields: [
      inclusion("compare", "Compare the curves", true),
      ...only(included("compare", true), under("compare", COMPARISON)),
    ],
  },
  {
    fold: "More figures",
    when: hasScale,
    fields: [
      inclusion("grey_zone", "A grey zone between ruling out and ruling in"),
      ...only(included("grey_zone"), [
        {
          key: "grey_zone/sensitivity",
          label: "Sensitivity to rule out",
          widget: percent,
          usual: 0.9,
          half: true,
        },
        {
          key: "grey_zone/specificity",
          label: "Specificity to rule in",
          widget: percent,
          usual: 0.9,
          half: true,
        },
      ]),
      {
        key: "partial_auc/specificity",
        alias: "partial_auc",
        label: "Partial AUC, at specificities",
        widget: percentRange,
        offer: ({ data }) => !data.partial_auc,
      },
      {
        key: "partial_auc/sensitivity",
        label: "Partial AUC, at sensitivities",
        widget: percentRange,
        offer: ({ data }) => !data.partial_auc,
      },
      {
        key: "sensitivity_at",
        label: "Sensitivity at these specificities",
        widget: several(percent),
        placeholder: "Such as 90% 95%",
      },
      {
        key: "specificity_at",
        label: "Specificity at these sensitivities",
        widget: several(percent),
        placeholder: "Such as 90% 95%",
      },
      { ...inclusion("cross_validation", "Cross-validate the models"), offer: hasModels },
      ...only(included("cross_validation"), [
        { key: "cross_validation/folds", label: "Folds", widget: number, usual: 10, half: true },
        { key: "cross_validation/repeats", label: "Repeats", widget: number, usual: 5, half: true },
      ]),
      { ...inclusion("decision_curve", "A decision curve"), offer: hasProbabilities },
      {
        key: "decision_curve/thresholds",
        label: "Risks at which one would treat",
        widget: several(percent),
        placeholder: "1% to 99%",
        when: included("decision_curve"),
      },
      { key: "precision_recall", label: "Precision and recall", widget: flag },
      { key: "smooth", label: "A smooth, binormal curve", widget: flag },
      {
        key: "points",
        label: "Thresholds to list",
        widget: choice([
          [2000, "Up to 2,000 for each curve"],
          ["all", "All"],
        ]),
        usual: 2000,
      },
    ],
  },
  {
    fold: "Bands and resampling",
    when: hasScale,
    fields: [
      inclusion("bootstrap", "Resample, for bands and the cutoffs’ intervals", true),
      ...only(included("bootstrap", true), under("bootstrap", RESAMPLING)),
    ],
  },
  {
    fold: "Names in the report",
    fields: [
      { key: "name", label: "Title", widget: text, isEvident: true },
      {
        key: "comparator",
        label: "The outcome comes from",
        widget: choice([
          ["reference_standard", "A reference standard"],
          ["other_method", "Another method: report agreement"],
        ]),
        usual: "reference_standard",
        when: (scope) => tests(scope).some(isYesNo),
      },
      {
        key: "condition",
        label: "Name of the condition",
        widget: text,
        placeholder: "Such as sepsis",
        isEvident: true,
      },
    ],
  },
];
