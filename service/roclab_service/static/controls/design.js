// The fields that say who has the condition, what is measured, and how the study was designed.
import { isObject, listOf, setAt } from "../paths.js";
import { nothing, only, under } from "./bind.js";
import { entries } from "./form.js";
import { number, several } from "./inputs.js";
import { MARKERS, READING_RULES, ownLabels } from "./markers.js";
import { choice, column, columns, flag, labelOptions, labels } from "./pickers.js";
import { order, pills } from "./pickers.js";

export const NONE = [[undefined, "None"]];
export const numbers = ({ sample }) => sample.columns.filter(({ type }) => type === "number");
export const labelsOf = (name, { sample }) => labelOptions(sample.column(name)?.labels);
export const oneOrMore = (values) =>
  Array.isArray(values) && values.length === 1 ? values[0] : values;

/** Whether the sample has one of these designs. */
const is =
  (...designs) =>
  ({ data }) =>
    designs.includes(data.design ?? "binary");
const isNot =
  (...designs) =>
  (scope) =>
    !is(...designs)(scope);

export const hasMarkers = isNot("classes", "screen");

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
    check(scope) {
      const { outcome, where, missing } = scope.data;
      const needed = where || missing || !scope.column?.labels ? 2 : outcomeLabels(scope);
      return listOf(outcome.order).length < needed && "Put the stages in order.";
    },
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
      {
        key: "direction",
        label: "The class is suggested by",
        widget: pills([
          ["higher", "Higher scores"],
          ["lower", "Lower scores"],
        ]),
        usual: "higher",
      },
      { key: "probability", label: "These are predicted probabilities", widget: flag },
      ...READING_RULES,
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

/** What every study must say. */
export const ESSENTIALS = [DESIGN, ...OUTCOME, ...OF_DESIGNS, { ...MARKERS, when: hasMarkers }];
