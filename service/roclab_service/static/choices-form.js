// The controls for the outcome, the markers and the groups of one table.
import { el, field, fill, hint, menu } from "./dom.js";
import { count } from "./format.js";

const UNCHOSEN = [null, "Choose…"];
const DIRECTIONS = [
  [null, "Direction…"],
  ["higher", "Higher is positive"],
  ["lower", "Lower is positive"],
];
const ROLES = [
  UNCHOSEN,
  ["positive", "Positive"],
  ["negative", "Negative"],
  ["excluded", "Left out"],
];

export function choicesForm(choices, onChange) {
  const [labels, markers, groups] = [el("div"), el("div", { className: "markers" }), el("div")];
  const others = () => choices.columns.filter(({ name }) => name !== choices.outcome);
  const categories = (columns) =>
    columns.filter((column) => column.labels?.length).map(({ name }) => [name, name]);

  function draw() {
    fill(labels, choices.outcome !== null && labelControls(choices, onChange));
    const measured = others().filter((column) => column.type === "number" || column.labels?.length);
    fill(
      markers,
      measured.map((column) => markerRow(column, choices.markers, onChange)),
    );
    const groupings = categories(others());
    const grouping = menu([[null, "No groups"], ...groupings], choices.group, (name) => {
      choices.group = name;
      onChange();
    });
    fill(groups, groupings.length && field("A curve for each", grouping));
  }

  const outcomes = categories(choices.columns);
  const outcome = menu([UNCHOSEN, ...outcomes], choices.outcome, (name) => {
    choices.setOutcome(name);
    draw();
    onChange();
  });
  draw();
  return [
    el("div", { className: "pair" }, field("Outcome", outcome), labels),
    !outcomes.length && hint("No column has few enough labels to be an outcome."),
    el("fieldset", {}, el("legend", {}, "Markers"), markers),
    groups,
  ];
}

function labelControls(choices, onChange) {
  const { roles } = choices;
  const labels = choices
    .column(choices.outcome)
    .labels.map((one) => [one.label, `${one.label} (${count(one.count)})`]);
  const assign = (label, role) => {
    if (choices.isBinary) roles.clear();
    if (label === null || role === null) roles.delete(label);
    else roles.set(label, role);
    onChange();
  };
  if (choices.isBinary) {
    const [chosen = null] = choices.labelled("positive");
    return field(
      "Positive label",
      menu([UNCHOSEN, ...labels], chosen, (label) => assign(label, "positive")),
    );
  }
  return labels.map(([label, text]) =>
    field(
      text,
      menu(ROLES, roles.get(label), (role) => assign(label, role)),
    ),
  );
}

function markerRow(column, markers, onChange) {
  const { name } = column;
  const marker = markers.get(name) ?? {};
  const set = (key, value) => {
    marker[key] = value || undefined;
    onChange();
  };
  const tick = el("input", { type: "checkbox", checked: markers.has(name), ariaLabel: name });
  tick.onchange = () => {
    if (tick.checked) markers.set(name, marker);
    else markers.delete(name);
    onChange();
  };
  const settings = [
    menu(
      DIRECTIONS,
      marker.direction,
      (direction) => set("direction", direction),
      `Direction of ${name}`,
    ),
    (column.type === "text" || marker.levels) && levelsField(column, marker, set),
    (column.problems.length || marker.recode) && recodeField(column, marker, set),
    (column.censored || marker.censored || column.problems.length) && collapseBox(marker, set),
  ];
  const caption = el("span", {}, el("b", {}, name), el("small", {}, outline(column)));
  return el(
    "div",
    { className: "marker" },
    el("label", { className: "tick" }, tick, caption),
    settings,
  );
}

function levelsField({ name }, marker, set) {
  const levels = el("textarea", { rows: 3, value: marker.levels?.join("\n") ?? "" });
  levels.oninput = () => set("levels", levels.value.match(/\S.*/g));
  return field(`Levels of ${name}: lowest first, one a line`, levels);
}

function recodeField({ name }, marker, set) {
  const value = Object.entries(marker.recode ?? {})
    .map((pair) => pair.join(" = "))
    .join("\n");
  const rules = el("textarea", { rows: 1, placeholder: "ND = <0.01", value });
  rules.oninput = () => {
    const pairs = [...rules.value.matchAll(/(\S.*?) *= *(\S.*)/g)].map(([, ...pair]) => pair);
    set("recode", pairs.length && Object.fromEntries(pairs));
  };
  return field(`Recode ${name}: text = result, one a line`, rules);
}

function collapseBox(marker, set) {
  const box = el("input", { type: "checkbox", checked: Boolean(marker.censored) });
  box.onchange = () => set("censored", box.checked && "collapse");
  return el(
    "label",
    { className: "tick hint" },
    box,
    "Collapse: tie all results within the widest limit",
  );
}

/** How the service reads a column, in a line. */
function outline(column) {
  const labels = column.labels?.map(({ label }) => label) ?? [];
  const parts = [
    column.type === "number"
      ? column.minimum !== null && `${column.minimum} to ${column.maximum}`
      : labels.slice(0, 8).join(", ") + (labels.length > 8 ? "…" : ""),
    column.censored && `${count(column.censored)} beyond a limit`,
    column.missing && `${count(column.missing)} without a result`,
  ];
  return parts.filter(Boolean).join(" · ");
}
