// Saves a job's renderings. A plain link could not carry the API key, or wait for the job.
import { access, call, upload } from "../api.js";
import { bind } from "../controls/bind.js";
import { form } from "../controls/form.js";
import { number, text } from "../controls/inputs.js";
import { choice } from "../controls/pickers.js";
import { save } from "../files.js";
import { fold } from "../folds.js";
import { changed, flush } from "../updates.js";
import { button, h, hint, link } from "../view.js";
import { curlCommand } from "./curl.js";

const REPORTS = {
  PDF: "report.pdf",
  Word: "report.docx",
  Excel: "report.xlsx",
  HTML: "report.html",
};
const PLOT_FORMATS = ["SVG", "PNG", "TIFF", "PDF"];
const PLOT_OPTIONS = {
  fold: "Options for saved figures",
  fields: [
    {
      key: "width",
      label: "Width, in millimetres",
      widget: number,
      placeholder: "Automatic",
      half: true,
    },
    { key: "dpi", label: "Dots an inch", widget: number, usual: 300, half: true },
    { key: "title", label: "Title above the figure", widget: text, half: true },
    {
      key: "bands",
      label: "Bands",
      widget: choice([
        [undefined, "Automatic"],
        ["all", "All"],
        ["pointwise", "Pointwise"],
        ["simultaneous", "Simultaneous"],
        ["none", "None"],
      ]),
      half: true,
    },
  ],
};

const plotQuery = {};

/** `job` is the one that matches the choices, and `problem` is why a download failed. */
export const downloads = { job: null, problem: null };
const waiting = new Set();

/** What is saved is of the choices as they are now, even if one was made by this very click. */
async function download(path, fetch = (job) => call(`${job.state.links.self}/${path}`)) {
  if (waiting.has(path)) return;
  waiting.add(path);
  downloads.problem = null;
  changed();
  flush();
  try {
    let job;
    while (job !== downloads.job && (job = downloads.job)) await job.ended;
    if (job?.isDone) save(await fetch(job), `roclab-${path.split("/").at(-1)}`);
  } catch (problem) {
    downloads.problem = problem;
  }
  waiting.delete(path);
  changed();
}

const props = (path, name) => ({
  key: path,
  "aria-label": name,
  "aria-busy": `${waiting.has(path)}`,
});

export const reportButtons = () =>
  h(
    "div",
    { class: "buttons" },
    h("small", {}, "Save the report"),
    Object.entries(REPORTS).map(([label, path], index) =>
      button(label, () => download(path), {
        ...props(path, `Report as ${label}`),
        class: index ? "" : "primary",
      }),
    ),
  );

export function plotLinks(kind) {
  function plotLink(format) {
    const path = `plots/${kind}.${format.toLowerCase()}`;
    const fetch = (job) =>
      call(`${job.state.links.self}/${path}?${new URLSearchParams(plotQuery)}`);
    return link(
      format,
      () => download(path, fetch),
      props(path, `Save the ${kind} plot as ${format}`),
    );
  }
  return [
    h("div", { class: "links" }, h("small", {}, "Save the figure"), PLOT_FORMATS.map(plotLink)),
    form(bind([PLOT_OPTIONS], { data: plotQuery, name: `plot-${kind}`, pointer: "?" })),
  ];
}

export const pointsLink = () =>
  link("Save every curve’s thresholds as CSV", () => download("points.csv"), props("points.csv"));

const listCases = ({ request: { spec, files } }) =>
  call("/v1/analyses/cases.csv", upload(spec, files));

let copyNote = "";

/** Where the clipboard is closed, as on plain HTTP, the command is selected instead. */
async function copy({ target }) {
  const command = target.closest("details").querySelector("pre");
  try {
    await navigator.clipboard.writeText(command.textContent);
    copyNote = "Copied";
  } catch {
    getSelection().selectAllChildren(command);
    copyNote = "Selected: copy it";
  }
  changed();
}

function forgetCopy() {
  copyNote = "";
  changed();
}

export const checkingFold = (request) =>
  fold("checking", "Check or repeat this analysis", () => [
    link(
      "Save the list of cases as CSV",
      () => download("cases.csv", listCases),
      props("cases.csv"),
    ),
    hint("It shows the values that were used for each patient, or why they were left out."),
    h(
      "pre",
      { tabindex: 0, role: "region", "aria-label": "The same call as curl" },
      curlCommand(request, Boolean(access.key)),
    ),
    Object.values(request.texts).includes("") &&
      hint("Run the command in the folder that holds the files which it names."),
    button(copyNote || "Copy as curl", copy, { "aria-live": "polite", onblur: forgetCopy }),
  ]);
