// The results' side of the page: the quick figures at once, and all of them when the job ends.
import { access } from "./api.js";
import { curlCommand } from "./curl.js";
import { curvesView } from "./curves.js";
import { byId, fill } from "./dom.js";
import { copyButton, downloadButtons } from "./downloads.js";
import { count, level } from "./format.js";
import { tablesView } from "./tables.js";

/** Say what has to happen next. Figures that no longer match the choices leave the page. */
export function showNextStep(text) {
  fill(byId("next-step"), text);
  byId("waiting").hidden = !text;
  byId("results").hidden = true;
}

/** Dim the figures while others are on their way. */
export function showBusy() {
  if (byId("results").hidden) showNextStep("Analysing…");
  byId("results").inert = true;
}

export function showStopped() {
  if (byId("results").inert || byId("results").hidden) showNextStep("");
  fill(byId("status"), "Stopped before the bands and comparisons");
  byId("progress").hidden = true;
}

export function revealResults() {
  const isBelowSetup = byId("outcome").offsetTop > byId("setup").offsetTop;
  if (isBelowSetup) byId("results").scrollIntoView();
}

/** A function that shows each state of the request's job. */
export function jobViewer(request, onProblem) {
  const position = {};
  let isDrawn = false;
  return (job) => {
    const isDone = job.status === "succeeded";
    Object.assign(byId("progress"), { value: job.progress, hidden: isDone });
    const status = statusText(job);
    if (byId("status").textContent !== status) fill(byId("status"), status);
    if (isDrawn && !isDone) return;
    isDrawn = true;
    const hadFocus = document.activeElement.type === "range";
    fill(byId("title"), job.result.provenance.spec.name ?? "ROC curves");
    fill(byId("curves"), curvesView(job.result, position));
    fill(byId("tables"), tablesView(job.result));
    fill(byId("curl"), curlCommand(request, Boolean(access.key)));
    fill(
      byId("downloads"),
      downloadButtons(job, onProblem),
      copyButton("Copy as curl", byId("curl")),
    );
    byId("waiting").hidden = true;
    Object.assign(byId("results"), { hidden: false, inert: false });
    if (hadFocus) byId("curves").querySelector("[type=range]")?.focus({ preventScroll: true });
  };
}

function statusText({ status, result }) {
  if (status === "queued") return "Waiting for a worker…";
  if (status !== "succeeded") return "Resampling…";
  const { bootstrap, confidence } = result.provenance.spec;
  if (!result.curves.some((curve) => curve.band)) return "Done";
  return `Pointwise ${level(confidence)} bands from ${count(bootstrap.replicates)} resamples`;
}
