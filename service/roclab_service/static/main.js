// Wires the page together: whenever the choices make a whole spec, it is analysed.
import { access, call } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { problemView } from "./faults.js";
import { dropJob, runJob } from "./job.js";
import { buildRequest } from "./request.js";
import { jobViewer, revealResults, showBusy, showNextStep, showStopped } from "./results.js";
import { Sample } from "./sample.js";

const SETTLE_MILLISECONDS = 120;

let samples = [];
let timer;
let isRevealDue = false; // on a phone, an example's results are a screen further down

function setSamples(next) {
  samples = next.length ? next : [newSample()];
  fill(
    byId("samples"),
    samples.map((sample) => sample.element),
  );
  update();
}

function newSample() {
  return new Sample({
    onChange: update,
    onRemove: (gone) => setSamples(samples.filter((one) => one !== gone)),
  });
}

function update() {
  clearTimeout(timer);
  dropJob();
  fill(byId("problem"));
  byId("add-sample").hidden = samples.some((sample) => sample.isEmpty);
  const unread = samples.find((sample) => sample.problem);
  const unready = samples.find((sample) => sample.nextStep);
  if (unread) {
    showNextStep("");
    showProblem(unread.problem, () => unread);
  } else if (unready) {
    showNextStep((samples.length > 1 ? `Sample ${unready.number}: ` : "") + unready.nextStep);
  } else {
    showBusy();
    timer = setTimeout(analyse, SETTLE_MILLISECONDS);
  }
}

async function analyse() {
  try {
    const request = buildRequest(samples, {
      prevalence: byId("prevalence").value,
      moreKeys: byId("more-keys").value,
    });
    const show = jobViewer(request, showProblem);
    await runJob(request, (job) => {
      show(job);
      if (isRevealDue) revealResults();
      isRevealDue = false;
    });
  } catch (problem) {
    showStopped();
    showProblem(problem);
  }
}

function showProblem(problem, sampleOf = pointedSample) {
  fill(byId("problem"), problemView(problem, sampleOf, retry));
}

function pointedSample({ pointer }) {
  return samples[pointer?.match(/^\/samples\/(\d+)/)?.[1]] ?? samples[0];
}

function retry() {
  for (const sample of samples) if (sample.problem) sample.read();
  update();
}

/** Each file is a sample. The first takes the place of the one that it is dropped on. */
function takeFiles(event) {
  const [first, ...others] = event.dataTransfer.files;
  if (!first) return;
  event.preventDefault();
  const target = samples.find((sample) => sample.element.contains(event.target));
  const added = others.map(newSample);
  if (!target && samples.length > 1) setSamples([]);
  setSamples([...samples, ...added]);
  (target ?? samples[0]).use(first);
  added.forEach((sample, index) => sample.use(others[index]));
}

function showExample(examples) {
  setSamples(examples.map(newSample));
  examples.forEach((example, index) => samples[index].useExample(example));
  isRevealDue = true;
}

async function checkKey() {
  await call("/v1/jobs?limit=1");
  fill(byId("key-note"), "The key is accepted. The page forgets it when you leave.");
}

access.onRefusal = () => {
  byId("access").hidden = false;
  if (access.key) fill(byId("key-note"), "The service does not know this key.");
};
byId("access").onsubmit = (event) => {
  event.preventDefault();
  dropJob(); // while its owner's key is still at hand
  access.key = byId("key").value.trim();
  checkKey()
    .catch(() => {})
    .then(retry);
};
for (const [name, make] of Object.entries(EXAMPLES)) {
  byId("examples").append(el("button", { onclick: () => showExample(make()) }, name));
}
byId("add-sample").onclick = () => setSamples([...samples, newSample()]);
byId("options").onchange = update;
addEventListener(
  "dragover",
  (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
);
addEventListener("drop", takeFiles);
addEventListener("pagehide", dropJob);
addEventListener("pageshow", (event) => event.persisted && update());

setSamples([]);
checkKey().catch(() => {});
