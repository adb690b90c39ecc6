// Saves the choices as a spec, which the API and the command line take too, and loads one.
import { hasOwnWork, ifAgreed, work } from "./data/work.js";
import { filePicker, save } from "./files.js";
import { isObject } from "./paths.js";
import { ask } from "./question.js";
import { buildRequest, loadSpec } from "./request.js";
import { changed } from "./updates.js";
import { link } from "./view.js";

function saveSpec() {
  save(new Blob([`${JSON.stringify(buildRequest().spec, null, 2)}\n`]), "roclab-spec.json");
}

/** A spec whose values are of the wrong shape would leave controls that cannot be drawn. */
function tryToLoad(spec) {
  const before = { ...work, specs: work.samples.map((sample) => sample.spec) };
  try {
    loadSpec(spec);
    buildRequest();
    changed();
  } catch {
    before.samples.forEach((sample, index) => (sample.spec = before.specs[index]));
    Object.assign(work, { samples: before.samples, options: before.options });
    refuse();
  }
}

const refuse = () => ask("This file is not a spec that roclab can read. Nothing has changed.", {});

async function takeSpec([file]) {
  const withoutNulls = (_, value) => value ?? undefined;
  const spec = await file
    .text()
    .then((content) => JSON.parse(content, withoutNulls))
    .catch(() => null);
  if (!isObject(spec) || !(isObject(spec.outcome) || spec.samples)) return refuse();
  const hasChoices = hasOwnWork() && work.samples.some((sample) => sample.spec.outcome);
  const question = `Replace your choices with those of “${file.name}”?`;
  ifAgreed(hasChoices, question, "Replace the choices", () => tryToLoad(spec));
}

export const specButtons = (canSave) => [
  canSave && link("Save the choices", saveSpec, { key: "save" }),
  filePicker("Load saved choices", takeSpec, { accept: ".json,application/json" }),
];
