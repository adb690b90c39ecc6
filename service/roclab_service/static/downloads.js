// Buttons that save a finished job's renderings. A plain link could not carry the API key.
import { call } from "./api.js";
import { el } from "./dom.js";

const RENDERINGS = {
  "Report, PDF": "report.pdf",
  "Report, HTML": "report.html",
  "Tables, XLSX": "report.xlsx",
  "Plot, SVG": "plots/roc.svg",
  "Plot, PNG": "plots/roc.png",
  "Points, CSV": "points.csv",
};
const KEEP_MILLISECONDS = 60_000;

export function downloadButtons(job, onProblem) {
  return Object.entries(RENDERINGS).map(([label, path], index) => {
    const button = el(
      "button",
      { disabled: job.status !== "succeeded", className: index ? "" : "primary" },
      label,
    );
    button.onclick = async () => {
      button.ariaBusy = true;
      await save(`${job.links.self}/${path}`).catch(onProblem);
      button.ariaBusy = false;
    };
    return button;
  });
}

async function save(path) {
  const href = URL.createObjectURL(await (await call(path)).blob());
  el("a", { href, download: `roclab-${path.split("/").at(-1)}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MILLISECONDS);
}

/** Copies an element's text. Where the clipboard is closed, as on plain HTTP, it selects it. */
export function copyButton(label, source) {
  const button = el("button", { ariaLive: "polite" }, label);
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      source.closest("details").open = true;
      getSelection().selectAllChildren(source);
      button.textContent = "Selected: copy it";
    }
  };
  button.onblur = () => (button.textContent = label);
  return button;
}
