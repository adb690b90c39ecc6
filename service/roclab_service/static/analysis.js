// Keeps the analysis in step with the work: tables are read, and a whole spec becomes a job.
import { flatten } from "./controls/bind.js";
import { refusals, reveal } from "./controls/form.js";
import { prepareFiles } from "./data/keeping.js";
import { countsNextStep } from "./data/table-box.js";
import { work } from "./data/work.js";
import { Job } from "./job.js";
import { faultyControl, translate } from "./problems.js";
import { buildRequest, readingOptions, sampleControls, studyControls } from "./request.js";
import { downloads } from "./results/downloads.js";
import { forgetReport, openNews } from "./results/report.js";

let job = null;
let shown = null; // the last job with a result, which stays in view until the next has one
let revealed = null;

export function dropJob() {
  job?.drop();
  job = null;
}

/** Start whatever is due, and say how things stand. */
export function advance() {
  for (const sample of work.samples) {
    for (const [which, options] of Object.entries(readingOptions(sample)))
      sample[which].read(options);
  }
  prepareFiles();
  const forms = { samples: work.samples.map((one) => sampleControls(one)), study: studyControls() };
  const controls = flatten([...forms.samples.flat(), ...forms.study]).filter((one) => one.applies);
  const obstacle = unreadable() ?? unfinished(controls);

  const request = !obstacle && buildRequest();
  if (request.signature !== job?.request.signature) {
    dropJob();
    if (request) job = new Job(request);
  }
  downloads.job = job;
  if (job?.result) shown = job;
  else if (job?.problem || (obstacle && !obstacle.isPassing)) shown = null;

  if (shown) openNews(shown.result);
  if (work.samples.every(({ table }) => !table.preview)) forgetReport();

  const trouble = obstacle?.problem ? obstacle : job?.problem && refused(job);
  refusals.clear();
  for (const fault of trouble?.problem.errors ?? []) {
    const control = faultyControl(fault, controls);
    if (control && !fault.row) refusals.set(control.pointer, translate(fault, controls).message);
  }
  // What is asked for must be in view, but the user may fold it away again.
  if (obstacle?.control && revealed !== obstacle.control.name) reveal(obstacle.control);
  revealed = obstacle?.control?.name;
  return { forms, controls, step: trouble ? null : obstacle, trouble, job, shown };
}

const pointerOf = (sample) =>
  work.samples.length > 1 ? `/samples/${work.samples.indexOf(sample)}` : "";

function unreadable() {
  for (const sample of work.samples) {
    for (const [table, path] of [
      [sample.table, ""],
      [sample.outcomes, "/long/outcomes"],
    ]) {
      if (!table.problem) continue;
      // The table was sent alone, so its faults point into a spec of its own.
      const moved = (fault) => ({
        ...fault,
        pointer: pointerOf(sample) + path + (fault.pointer ?? ""),
      });
      const problem = { message: table.problem.message, errors: table.problem.errors.map(moved) };
      return { problem, tableOf: () => table, retry: () => table.readAgain() };
    }
  }
}

function refused(failed) {
  function tableOf({ pointer, column }) {
    const { table, outcomes, outcomeColumns } =
      work.samples[pointer?.match(/^\/samples\/(\d+)/)?.[1] ?? 0];
    const isSecond =
      pointer?.includes("/long/outcomes") || outcomeColumns.some(({ name }) => name === column);
    return isSecond ? outcomes : table;
  }
  return {
    problem: { errors: [], ...failed.problem, message: failed.problem.message },
    tableOf,
    retry: () => failed.resume(),
  };
}

function unfinished(controls) {
  const about = (sample, text) =>
    sample && work.samples.length > 1
      ? `Sample ${work.samples.indexOf(sample) + 1}: ${text}`
      : text;
  for (const sample of work.samples) {
    const { table, outcomes } = sample;
    if (table.isEmpty)
      return {
        text: about(sample, "Paste a table, drop a file, or try a synthetic example."),
        isStart: true,
      };
    if (table.isReading || outcomes.isReading)
      return { text: "Reading the table…", isPassing: true };
    if (countsNextStep(table)) return { text: about(sample, countsNextStep(table)) };
  }
  const control = controls.find((one) => one.field.key && one.nextStep);
  return control && { text: about(control.scope.sample, control.nextStep), control };
}
