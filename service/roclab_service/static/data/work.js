// Everything that the user has entered, and the ways in which it is replaced.
import { opened } from "../folds.js";
import { ask } from "../question.js";
import { changed } from "../updates.js";
import { Sample } from "./sample.js";
import { copied } from "./table.js";

const usualOptions = () => ({ cutoffs: [{ method: "youden" }] });

export const work = { samples: [new Sample()], options: usualOptions() };

export const hasOwnWork = () => work.samples.some((sample) => sample.isOwnWork);

export function startAfresh(samples = [new Sample()], options = {}) {
  Object.assign(work, { samples, options: { ...usualOptions(), ...options } });
  opened.clear();
  changed();
}

/** Do something that discards the user's own table only if they agree. */
export function ifAgreed(isAtStake, question, answer, action) {
  if (isAtStake) ask(question, { [answer]: action });
  else action();
}

export function clearChoices(sample) {
  Object.assign(sample, { spec: {}, isExample: false, hasOldChoices: false });
  if (work.samples.length === 1) work.options = usualOptions();
  changed();
}

/** Choices are kept for a new table, and the page says so. Those of an example are not. */
export function replaceTable(sample, content) {
  if (sample.isExample) {
    work.samples = work.samples.filter((one) => one === sample || one.isOwnWork);
    clearChoices(sample);
  }
  sample.hasOldChoices = Object.keys(sample.spec).length > 0;
  sample.table.set(content);
}

export function addSample(content = {}) {
  const sample = new Sample();
  work.samples.push(sample);
  sample.table.set(content);
}

export function removeSample(sample) {
  work.samples = work.samples.filter((one) => one !== sample);
  if (!work.samples.length) startAfresh();
  changed();
}

/** Files that were dropped or chosen. Where they could mean several things, the user says which. */
export async function takeFiles(chosen, sample = work.samples.find((one) => !one.isOwnWork)) {
  const files = await copied(chosen);
  const separately = (some) => some.forEach((file) => addSample({ files: [file] }));
  const [only] = work.samples.length === 1 ? work.samples : [];
  const target = sample ?? only;
  if (target && !target.isOwnWork) {
    if (files.length === 1) return replaceTable(target, { files });
    return ask(`What are these ${files.length} files?`, {
      "Separate samples of patients": () => {
        replaceTable(target, { files: files.slice(0, 1) });
        separately(files.slice(1));
      },
      "Parts of one table": () => replaceTable(target, { files }),
    });
  }
  const names = files.length === 1 ? `“${files[0].name}”` : `these ${files.length} files`;
  ask(`What should be done with ${names}?`, {
    ...(target && {
      "Replace the table": () => replaceTable(target, { files }),
      "Use as the table of outcomes": () => target.outcomes.set({ files }),
    }),
    "Add as a separate sample": () => separately(files),
  });
}
