// The side of the page where the study is described.
import { access, useKey } from "./api.js";
import { form } from "./controls/form.js";
import { REFINEMENTS } from "./controls/refinements.js";
import { EXAMPLES } from "./data/examples.js";
import { lacksHeader, previewSummary } from "./data/preview.js";
import { tableBox } from "./data/table-box.js";
import {
  addSample,
  clearChoices,
  hasOwnWork,
  ifAgreed,
  removeSample,
  startAfresh,
  work,
} from "./data/work.js";
import { specButtons } from "./spec-file.js";
import { changed } from "./updates.js";
import { button, h, hint, link } from "./view.js";

function keyForm() {
  function onsubmit(event) {
    event.preventDefault();
    useKey(event.target.elements.key.value);
  }
  const refusal = access.key ? "The service does not know this key." : "This service needs a key.";
  return h(
    "form",
    { class: "card access", onsubmit },
    h("label", { for: "key" }, "API key"),
    h(
      "div",
      { class: "row" },
      h("input", { id: "key", type: "password", autocomplete: "off", required: true }),
      h("button", { class: "primary" }, "Use"),
    ),
    h(
      "p",
      { class: "hint", "aria-live": "polite" },
      access.isRefused ? refusal : "The page forgets the key when you leave.",
    ),
  );
}

function examples() {
  const open = (example) => () =>
    ifAgreed(hasOwnWork(), "Replace your table and choices with the example?", "Replace them", () =>
      startAfresh(...example()),
    );
  return h(
    "div",
    { class: "examples", role: "group", "aria-labelledby": "examples" },
    h("span", { id: "examples" }, "Synthetic examples"),
    Object.entries(EXAMPLES).map(([name, example]) => button(name, open(example))),
  );
}

const notice = (key, ...content) => h("div", { class: "notice", key }, content);

function notices(sample) {
  function noHeader() {
    sample.spec.header_row = 0;
    changed();
  }
  return [
    lacksHeader(sample.table) &&
      notice(
        "header",
        "The headings look like a patient’s results. ",
        link("The table has no headings", noHeader),
      ),
    sample.hasOldChoices &&
      !sample.table.counts &&
      notice(
        "old",
        "The choices and settings that you made earlier apply to this table too. ",
        link("Clear them", () => clearChoices(sample)),
      ),
  ];
}

function sampleCard(sample, index, controls) {
  const { table } = sample;
  const isSeveral = work.samples.length > 1;
  const title = isSeveral ? `Sample ${index + 1}` : "Data";
  const remove = () =>
    ifAgreed(sample.isOwnWork, "Remove this table and its choices?", "Remove them", () =>
      removeSample(sample),
    );
  const hasControls = !table.isEmpty && (table.preview || table.problem || table.counts);
  return h(
    "section",
    { class: "card sample", "aria-label": title },
    h(
      "div",
      { class: "heading" },
      h("h2", {}, title),
      (isSeveral || !table.isEmpty) && link(isSeveral ? "Remove" : "Start again", remove),
    ),
    tableBox(sample, "table"),
    table.preview?.table &&
      !table.problem &&
      hint(sample.isExample && "Synthetic data · ", previewSummary({ preview: table.preview })),
    notices(sample),
    hasControls && form(controls),
  );
}

export function setupView({ forms, job }) {
  const isBegun = work.samples.some(({ table }) => table.preview?.table || table.counts);
  const hasTables = work.samples.every(({ table }) => !table.isEmpty);
  // A lone sample's finer points come after the cutoff, which most studies need.
  const isLater = ({ field }) =>
    work.samples.length === 1 && REFINEMENTS.some(({ fold }) => fold === field.fold);
  const [cutoffs, ...others] = forms.study;
  const analysis = [cutoffs, ...forms.samples[0].filter(isLater), ...others];
  return [
    access.isNeeded && keyForm(),
    examples(),
    work.samples.map((sample, index) =>
      sampleCard(
        sample,
        index,
        forms.samples[index].filter((one) => !isLater(one)),
      ),
    ),
    isBegun && h("section", { class: "card study" }, h("h2", {}, "Analysis"), form(analysis)),
    h(
      "div",
      { class: "links" },
      hasTables && link("+ Add a separate sample", () => addSample()),
      specButtons(job),
    ),
  ];
}
