// A result's warnings and tables.
import { el, hint } from "./dom.js";
import { count, decimals, interval, level, pValue, percent, rule, words } from "./format.js";

const ORIGINS = {
  prespecified: "prespecified",
  data: "exploratory",
  derivation: "from the derivation part",
};
const METHODS = {
  youden: "Youden",
  delong: "DeLong",
  delong_logit: "DeLong, logit scale",
  venkatraman: "Venkatraman",
  robust_wald: "robust Wald",
};

const method = (code) => METHODS[code] ?? words(code ?? "");
const noted = (text, note) => [text, note && el("small", {}, note)];
const estimate = (value, format) =>
  noted(value?.infinite ? "∞" : format(value?.estimate), interval(value?.ci, format));

export function tablesView({ curves, comparisons, omnibus, warnings, provenance }) {
  const confidence = level(provenance.spec.confidence);
  return [
    warnings.length && warningList(warnings, curves.length),
    areas(curves, confidence),
    cutoffs(curves, confidence, provenance.spec.prevalence),
    comparisons.length && differences(comparisons, omnibus, confidence),
  ];
}

/** On a phone, each cell shows its own heading. */
function figure(content, heading) {
  const cell = el("td", {}, content);
  cell.dataset.heading = heading;
  return cell;
}

function card(title, headings, rows, ...notes) {
  const line = ([name, ...cells]) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, name),
      cells.map((cell, index) => figure(cell, headings[index + 1])),
    );
  const table = el(
    "table",
    { className: "figures", ariaLabel: title },
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        headings.map((text) => el("th", { scope: "col" }, text)),
      ),
    ),
    el("tbody", {}, rows.map(line)),
  );
  const scroller = el("div", { className: "scroller", tabIndex: 0 }, table);
  return el(
    "section",
    { className: "card" },
    el("h2", {}, title),
    scroller,
    notes.flat().map((note) => hint(note)),
  );
}

function warningList(warnings, curveCount) {
  const items = [...Map.groupBy(warnings, ({ message }) => message)].map(([message, alike]) => {
    const names = alike.map(({ curve }) => curve).filter(Boolean);
    const subject =
      names.length > 1 && names.length === curveCount ? "Every curve" : names.join(", ");
    return el("li", {}, subject && el("b", {}, `${subject}: `), message);
  });
  return el(
    "section",
    { className: "card warnings" },
    el("h2", {}, "Worth knowing"),
    el("ul", {}, items),
  );
}

function areas(curves, confidence) {
  const rows = curves.map(({ name, direction, cases, auc }) => [
    noted(name, `${direction} is positive`),
    estimate(auc, decimals(3)),
    noted(pValue(auc?.p_value ?? null), method(auc?.method)),
    count(cases.positive),
    count(cases.negative),
    noted(
      count(cases.excluded),
      cases.exclusions.map((one) => `${count(one.count)} ${words(one.reason)}`).join(", "),
    ),
  ]);
  const headings = [
    "Curve",
    `AUC, ${confidence} CI`,
    "p against 0.5",
    "Positive cases",
    "Negative cases",
    "Excluded",
  ];
  return card("Area under the curve", headings, rows);
}

function cutoffs(curves, confidence, prevalence) {
  const rows = curves.flatMap(({ name, scale, cutoffs }) =>
    cutoffs.map((cutoff) => [
      noted(
        name,
        `${method(cutoff.method)}${cutoff.target ? ` ${level(cutoff.target)}` : ""}, ${ORIGINS[cutoff.origin]}`,
      ),
      noted(
        rule(cutoff.operator, cutoff.threshold, scale),
        cutoff.origin === "data" && thresholdInterval(cutoff.bootstrap?.threshold.ci),
      ),
      ...["sensitivity", "specificity", "ppv", "npv"].map((key) => [
        estimate(cutoff[key], percent),
        cutoff.optimism_corrected?.[key] !== undefined &&
          el("small", {}, `corrected ${percent(cutoff.optimism_corrected[key])}`),
      ]),
      ...["lr_positive", "lr_negative"].map((key) => estimate(cutoff[key], decimals(2))),
    ]),
  );
  const headings = [
    "Curve",
    "Positive if",
    "Sensitivity",
    "Specificity",
    "PPV",
    "NPV",
    "LR+",
    "LR−",
  ];
  const basis = prevalence ? `a prevalence of ${level(prevalence)}` : "the sample’s prevalence";
  const isCorrected = curves.some((curve) => curve.cutoffs.some((one) => one.optimism_corrected));
  const note = [
    `With ${confidence} intervals. Predictive values are at ${basis}.`,
    isCorrected ? " Corrected for optimism: what to expect in new cases." : "",
  ];
  return rows.length && card("Cutoffs", headings, rows, note.join(""));
}

const brief = (limit) => (typeof limit === "number" ? Number(limit.toPrecision(6)) : limit);

// With neither limit there is no interval, as when a class has one case.
const thresholdInterval = (limits) =>
  limits?.some((limit) => limit !== null) && interval(limits, brief);

function differences(comparisons, omnibus, confidence) {
  const rows = comparisons.map((pair) => [
    noted(pair.a, `against ${pair.b}`),
    noted(pair.design, method(pair.method)),
    count(pair.n),
    estimate(pair.difference, decimals(3)),
    noted(
      pValue(pair.p_value),
      pair.alternative !== "two_sided" && `one-sided: ${pair.alternative}`,
    ),
    pValue(pair.p_adjusted),
  ]);
  const measure = words(comparisons[0].measure).replace("auc", "AUC");
  const headings = [
    "Pair",
    "Design",
    "Cases",
    `Difference in ${measure}, ${confidence} CI`,
    "p",
    "Holm’s p",
  ];
  const overall = omnibus.map(
    ({ curves, statistic, df, p_value }) =>
      `Test that the AUCs of ${curves.join("; ")} are all equal: χ² ${decimals(2)(statistic)}, df ${df ?? "–"}, p ${pValue(p_value)}.`,
  );
  return card("Comparisons", headings, rows, overall);
}
