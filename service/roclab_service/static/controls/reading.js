// The fields that say how a sample's tables are read and joined.
import { tableBox } from "../data/table-box.js";
import { nothing, only, under } from "./bind.js";
import { number, text } from "./inputs.js";
import { roleColumn } from "./markers.js";
import { choice, column, columns, labels } from "./pickers.js";

const AUTOMATIC = [undefined, "Automatic"];
const typedValues = labels(() => [], { addLabel: "Add a value" });

/** The keys of a file. `tableOf(scope)` is the table that they are for. */
function fileFields(tableOf) {
  const sheets = (scope) => tableOf(scope).preview?.sheets ?? [];
  const isText = (scope) => !sheets(scope).length;
  return {
    sheet: {
      key: "sheet",
      label: "Sheet",
      widget: choice((scope) => sheets(scope).map((name) => [name, name])),
      offer: (scope) => sheets(scope).length > 1,
      needs: (scope) => tableOf(scope).preview?.table === null && "Choose the sheet with the data.",
    },
    others: [
      {
        key: "header_row",
        label: "Row of the headings",
        widget: number,
        placeholder: "Automatic",
        half: true,
        hint: "0 if there are none.",
      },
      {
        key: "decimal",
        label: "Decimal mark",
        widget: choice([AUTOMATIC, [".", "Point (1.5)"], [",", "Comma (1,5)"]]),
        half: true,
      },
      {
        key: "separator",
        label: "Separator",
        widget: choice([
          AUTOMATIC,
          ["\t", "Tab"],
          [",", "Comma"],
          [";", "Semicolon"],
          ["|", "Bar"],
          [" ", "Space"],
        ]),
        offer: isText,
        half: true,
      },
      {
        key: "encoding",
        label: "Character set",
        widget: text,
        placeholder: "Automatic",
        offer: (scope) => isText(scope) && tableOf(scope).files.length > 0,
        half: true,
      },
      {
        key: "row_names",
        label: "Lines start with a row name",
        widget: choice([AUTOMATIC, [true, "Yes"], [false, "No"]]),
        offer: nothing,
      },
      {
        key: "ragged_rows",
        label: "Lines of another length",
        widget: choice([
          [undefined, "Stop at them"],
          ["pad", "Only empty cells at their end differ"],
        ]),
        offer: nothing,
      },
      {
        key: "hidden_rows",
        label: "Hidden rows",
        widget: choice([
          [undefined, "Stop at them"],
          ["skip", "Leave them out"],
          ["keep", "Use them"],
        ]),
        offer: nothing,
      },
    ],
  };
}

const first = fileFields(({ sample }) => sample.table);
const second = fileFields(({ sample }) => sample.outcomes);

export const FILE_KEYS = [first.sheet, ...first.others].map(({ key }) => key);

const ownColumns = ({ sample }) => sample.ownColumns;
const isExport = ({ sample }) => !sample.isClinical && sample.hasTests;
const hasRepeats = ({ sample }) => sample.isClinical || sample.spec.layout;
const hasWindow = ({ data }) => data.long?.window?.anchor !== undefined;

function layoutOf({ long }) {
  if (long?.test) return "results";
  const { subject, outcomes, ...others } = long ?? {};
  return (subject && !outcomes) || Object.keys(others).length ? "visits" : undefined;
}

const LONG = [
  {
    key: "subject",
    label: "Column of patient ids",
    widget: column({ from: ownColumns }),
    when: ({ sample }) => !sample.isClinical,
    needs: "Choose the column of patient ids.",
  },
  {
    key: "subject",
    label: "Join results by",
    widget: choice([
      [undefined, "Patient"],
      ["identifier", "Patient’s identifier"],
      ["encounter", "Encounter"],
    ]),
    when: ({ sample }) => sample.isClinical,
  },
  ...only(isExport, [
    {
      key: "test",
      label: "Column of test names",
      widget: column({ from: ownColumns }),
      needs: "Choose the column of test names.",
      half: true,
    },
    {
      key: "value",
      label: "Column of results",
      widget: column({ from: ownColumns }),
      needs: "Choose the column of results.",
      half: true,
    },
    { key: "unit", label: "Column of units", widget: roleColumn(ownColumns), offer: nothing },
    {
      key: "sign",
      label: "Column of < and > signs",
      widget: roleColumn(ownColumns),
      offer: nothing,
    },
  ]),
  { key: "status", label: "Column of statuses", widget: roleColumn(ownColumns), offer: nothing },
  {
    key: "repeats",
    label: "Of repeated results, use",
    widget: choice([
      [undefined, "Stop if there are any"],
      ["first", "The first"],
      ["last", "The last"],
      ["highest", "The highest"],
      ["lowest", "The lowest"],
    ]),
    offer: hasRepeats,
  },
  {
    key: "time",
    label: "When a result was taken",
    widget: columns({ from: ownColumns, other: ["", "The order of the rows"] }),
    offer: ({ sample }) => sample.spec.layout,
    hint: "One column, or a date and a time of day.",
    send: (names) => (names.length === 1 ? names[0] : names),
  },
  {
    key: "window/anchor",
    label: "Use only results around the time in",
    widget: columns(),
    offer: hasRepeats,
    hint: "For example, the time of admission.",
    send: (names) => (names.length === 1 ? names[0] : names),
  },
  ...only(hasWindow, [
    {
      key: "window/from_hours",
      label: "From, in hours after it",
      widget: number,
      usual: 0,
      half: true,
    },
    {
      key: "window/to_hours",
      label: "To, in hours after it",
      widget: number,
      needs: "Type the hours at which the span of results ends.",
      half: true,
    },
  ]),
];

const hasOutcomes = ({ sample }) => !sample.outcomes.isEmpty;

export const READING = [
  first.sheet,
  {
    fold: "How to read the table",
    fields: [
      ...first.others,
      { key: "missing", label: "Values that mean no result, in every column", widget: typedValues },
      {
        key: "real",
        label: "Values that are real, in every column",
        widget: typedValues,
        offer: nothing,
      },
      {
        key: "date_order",
        label: "Order in dates",
        widget: choice([
          AUTOMATIC,
          ["dmy", "Day, month, year"],
          ["mdy", "Month, day, year"],
          ["ymd", "Year, month, day"],
        ]),
        offer: hasRepeats,
      },
      {
        key: "time_zone",
        label: "Time zone",
        widget: text,
        placeholder: "Such as Europe/Berlin",
        offer: hasRepeats,
      },
    ],
  },
  {
    fold: "Laboratory exports and outcomes",
    fields: [
      {
        key: "layout",
        alias: "long",
        label: "Each row is",
        widget: choice([
          [undefined, "One patient"],
          ["results", "One result of one test"],
          ["visits", "One visit of a patient"],
        ]),
        when: ({ sample }) => !sample.isClinical,
        send: nothing,
        load: layoutOf,
      },
      ...only(({ sample }) => sample.isJoined, under("long", LONG)),
      {
        key: "outcomes",
        label: "Outcomes in a second table",
        widget: { isGroup: true, view: ({ scope }) => tableBox(scope.sample, "outcomes") },
        needs: ({ sample }) =>
          !hasOutcomes({ sample }) && sample.spec.long?.outcomes && "Add the table of outcomes.",
      },
      ...only(hasOutcomes, [
        ...under("long/outcomes", [
          second.sheet,
          {
            key: "subject",
            label: "Its column of patient ids",
            widget: column({ from: ({ sample }) => sample.outcomeColumns }),
            needs: ({ sample }) =>
              !sample.outcomeColumns.some(({ name }) => name === sample.spec.long?.subject) &&
              "Choose the column of patient ids in the table of outcomes.",
          },
        ]),
        { fold: "How to read the outcomes", fields: under("long/outcomes", second.others) },
      ]),
    ],
  },
];
