// The side of the page that answers: what to do next, what is wrong, or the result.
import { access, delays } from "./api.js";
import { goTo, settingText, settings } from "./controls/form.js";
import { previewSummary, previewView } from "./data/preview.js";
import { work } from "./data/work.js";
import { fold } from "./folds.js";
import { problemView } from "./problems.js";
import { downloads } from "./results/downloads.js";
import { reportView } from "./results/report.js";
import { changed } from "./updates.js";
import { button, h, hint, link } from "./view.js";

const MOST_CHIPS = 5;

function progressText({ step, job }) {
  if (access.isRefused && (step?.isPassing || job)) return "Enter a valid API key to go on.";
  if (!job || job.problem) return step?.text ?? "";
  if (job.result && !job.result.isProvisional) return "";
  if (job.state?.status === "queued") return "Waiting for a worker…";
  return job.result ? "Resampling, for the bands and comparisons…" : "Analysing…";
}

function previews(isOpen) {
  const tables = work.samples.flatMap(({ table, outcomes }) => [table, outcomes]);
  const views = tables
    .filter((table) => table.preview?.table && !table.problem)
    .map((table) => h("div", { class: "table" }, hint(previewSummary(table)), previewView(table)));
  const title = views.length > 1 ? "The tables as they were read" : "The table as it was read";
  if (!views.length) return null;
  if (isOpen) return h("section", { class: "card", key: "preview" }, h("h2", {}, title), views);
  return h(
    "section",
    { class: "card folds", key: "preview" },
    fold("preview", title, () => views),
  );
}

/** The settings that are folded away, each of which leads to its control. */
function settingsInForce({ forms }) {
  const isFolded = (control) => control && (control.field.fold || isFolded(control.parent));
  function chip(control) {
    const { column, name = column } = control.scope.data;
    const owner = control.pointer.match(/\/(markers|models|where)\//) && `${name} · `;
    return button([owner, settingText(control)], () => goTo(control), {
      class: "chip",
      key: control.name,
    });
  }
  const chips = settings([...forms.samples.flat(), ...forms.study])
    .filter((one) => isFolded(one) && !one.field.isEvident)
    .map(chip);
  const list = () =>
    h("div", { class: "pills", role: "group", "aria-label": "Settings in force" }, chips);
  if (chips.length > MOST_CHIPS)
    return fold("settings", `${chips.length} settings are in force`, list);
  return chips.length > 0 && list();
}

const wayThere = (step) => step?.control && button("Go there", () => goTo(step.control));

export function answerView(state) {
  const { controls, step, trouble, job, shown } = state;
  const text = progressText(state);
  const progress =
    job && text && h("progress", { "aria-label": "Progress", value: job.state?.progress ?? 0 });
  function retry() {
    trouble.retry();
    changed();
  }
  const waiting = h(
    "section",
    { class: `card waiting ${step?.isStart ? "start" : ""}`, key: "waiting" },
    h("img", { src: "/static/icon.svg", alt: "" }),
    h("p", {}, text),
    wayThere(step),
    progress,
  );
  const status = [settingsInForce(state), progress, text && h("small", {}, text)];
  return [
    h("p", { class: "unseen", role: "status" }, text || (shown && "The results are ready.")),
    h(
      "div",
      { role: "alert", key: "alert" },
      trouble && problemView(trouble.problem, controls, trouble.tableOf, retry),
    ),
    shown
      ? h("div", { id: "results", "aria-busy": `${shown !== job}` }, reportView(shown, status))
      : !trouble && waiting,
    previews(!shown),
  ];
}

/** A bar at the foot of the window, for what would otherwise be out of sight. */
export function barView(state, isAnswerInView) {
  const { step, trouble, job, shown } = state;
  const bar = (kind, ...content) => h("div", { class: `bar ${kind}` }, content);
  const show = () => document.getElementById("answer").scrollIntoView();
  function dismiss() {
    downloads.problem = null;
    changed();
  }
  const [delay] = delays.values();
  if (delay) return bar("warning", `${delay} Retrying…`);
  if (downloads.problem)
    return bar(
      "failure",
      `The download failed. ${downloads.problem.message}`,
      button("Close", dismiss),
    );
  if (isAnswerInView || step?.isStart) return null;
  if (trouble) return bar("failure", "Something needs mending.", button("Show", show));
  if (shown && shown === job) return bar("", "The results are ready.", button("Show", show));
  return bar("", progressText(state), wayThere(step));
}
