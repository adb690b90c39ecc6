// Wires the page together: after each change the analysis is advanced, and the page is drawn.
import { advance, dropJob } from "./analysis.js";
import { call } from "./api.js";
import { keepWork } from "./data/keeping.js";
import { takeFiles } from "./data/work.js";
import { hasLooseEnds } from "./job.js";
import { barView, answerView } from "./answer.js";
import { setupView } from "./setup.js";
import { changed, onChange } from "./updates.js";
import { render } from "./view.js";

const [setup, answer, bar] = ["setup", "answer", "bar"].map((id) => document.getElementById(id));

let isAnswerInView = true;
let isLeft = false;
let lastTrouble = "";

onChange(() => {
  if (isLeft) return;
  const state = advance();
  render(setup, setupView(state));
  render(answer, answerView(state));
  render(bar, barView(state, isAnswerInView));
  const trouble = state.trouble?.problem.message;
  const isBeside = () => answer.offsetLeft > setup.offsetLeft;
  if (trouble && trouble !== lastTrouble && isBeside()) scrollTo(0, 0);
  lastTrouble = trouble;
});

function onScrolled(entries) {
  isAnswerInView = entries.at(-1).isIntersecting;
  changed();
}
new IntersectionObserver(onScrolled, { rootMargin: "0px 0px -25% 0px" }).observe(answer);

// Without these, the browser would leave the page to show a file that misses its box.
addEventListener("dragover", (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
});
addEventListener("drop", (event) => {
  if (event.defaultPrevented || !event.dataTransfer.files.length) return;
  event.preventDefault();
  takeFiles([...event.dataTransfer.files]);
});

addEventListener("pagehide", () => {
  isLeft = true;
  dropJob();
});
addEventListener("pageshow", () => {
  isLeft = false;
  changed();
});

keepWork(hasLooseEnds);
changed();
call("/v1/jobs?limit=1").catch(() => {}); // to learn at once whether a key is needed
