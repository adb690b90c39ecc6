// Shows `report.json`: its first section as the answer, and the others in folds. Nothing here knows
// any statistic, so whatever a result holds is shown.
import { fold, opened } from "../folds.js";
import { changed, flush } from "../updates.js";
import { h, hint, link } from "../view.js";
import { checkingFold, plotLinks, pointsLink, reportButtons } from "./downloads.js";
import { tableView } from "./table.js";
import {
  currentThresholds,
  moreThresholds,
  thresholdHandle,
  thresholdPanel,
} from "./thresholds.js";

const isRoc = ({ figure }) => figure?.kind === "roc";

const foldName = (heading) => `report/${heading}`;

let last = { report: null, grown: [] };

/** What a section consists of, without its numbers. */
const outline = ({ blocks }) =>
  blocks.flatMap(
    ({ table, figure }) =>
      figure?.kind ?? table?.columns.map(({ heading }) => `${table.name}/${heading}`) ?? [],
  );

/** Open the sections that have gained something, so that a figure that was asked for is seen. */
export function openNews({ report, isProvisional }) {
  if (isProvisional || report === last.report) return;
  const known = new Set(last.report?.sections.flatMap(outline));
  const isGrown = (section) => last.report && outline(section).some((part) => !known.has(part));
  last = {
    report,
    grown: report.sections
      .slice(1)
      .filter(isGrown)
      .map(({ heading }) => heading),
  };
  for (const heading of [...last.grown, "Warnings"]) opened.add(foldName(heading));
}

export const forgetReport = () => (last = { report: null, grown: [] });

function news(report) {
  const goThere = (heading) => () => {
    opened.add(foldName(heading));
    changed();
    flush();
    const summary = document.getElementById(foldName(heading)).firstChild;
    summary.scrollIntoView();
    summary.focus();
  };
  const headings = report === last.report ? last.grown : [];
  return headings.map((heading) =>
    link(`New in “${heading}” ↓`, goThere(heading), { key: heading }),
  );
}

function figureView(result, { kind, caption }, thresholds) {
  const { value, problem } = result.plot(kind);
  const handle = thresholds && value?.area && thresholdHandle(thresholds, value);
  return h(
    "figure",
    { key: kind },
    value
      ? h("div", { class: "paper" }, h("img", { src: value.src, alt: caption }), handle)
      : hint(problem?.message ?? "Drawing…"),
    h("figcaption", { class: "hint" }, caption),
    plotLinks(kind),
  );
}

function blockView(result, { paragraph, table, figure }) {
  if (table) return tableView(table);
  if (figure) return figureView(result, figure);
  return h(
    "p",
    { class: "prose" },
    paragraph.lead && h("b", {}, `${paragraph.lead}: `),
    paragraph.text,
  );
}

/** `status` goes under the title. */
export function reportView({ result, request }, status) {
  const { title, sections, plots } = result.report;
  const [answer, ...details] = sections;
  const blocksView = (blocks) => blocks.map((block) => blockView(result, block));
  const thresholds = currentThresholds(result);
  const roc = answer.blocks.find(isRoc);
  const placed = sections.flatMap(({ blocks }) => blocks.map(({ figure }) => figure?.kind));
  const others = plots.filter(({ kind }) => !placed.includes(kind));
  return [
    h(
      "section",
      { class: "card answer" },
      h("div", { class: "heading" }, h("h2", {}, title), reportButtons()),
      h("div", { class: "status" }, status, news(result.report)),
      h(
        "div",
        { class: "explorer" },
        roc && figureView(result, roc.figure, thresholds),
        thresholds && thresholdPanel(thresholds),
      ),
      blocksView(answer.blocks.filter((block) => block !== roc)),
    ),
    h(
      "section",
      { class: "card folds", "aria-label": "Details" },
      thresholds &&
        fold("thresholds", "All thresholds", () => [
          tableView(thresholds.table),
          moreThresholds(thresholds),
          pointsLink(),
        ]),
      details.map(({ heading, blocks }) =>
        fold(foldName(heading), heading, () => blocksView(blocks)),
      ),
      others.length > 0 &&
        fold("plots", "More plots", () => others.map((one) => figureView(result, one))),
      checkingFold(request),
    ),
  ];
}
