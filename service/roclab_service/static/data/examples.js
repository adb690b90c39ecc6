// Synthetic studies, drawn from a seeded generator. No row stands for a real person.
import { Sample } from "./sample.js";

/** Standard normal draws: Box and Muller's transform of Park and Miller's generator. */
function normals(seed) {
  const uniform = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  return () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
}

/** Tab-separated text. Every third subject has the condition. */
function table(columns, count, seed, cells) {
  const normal = normals(seed);
  const rows = Array.from({ length: count }, (_, index) => cells(index % 3 === 0, normal, index));
  return [columns, ...rows].map((row) => `${row.join("\t")}\n`).join("");
}

const skewed = (median, spread, score) => (median * Math.exp(spread * score)).toFixed(1);

function paired() {
  const columns = ["Sepsis", "CRP (mg/L)", "Albumin (g/L)"];
  const text = table(columns, 240, 20_240_101, (ill, normal) => {
    const inflammation = normal();
    const albumin = 38 - 4 * (0.9 * ill + 0.5 * inflammation + 0.87 * normal());
    return [ill ? "yes" : "no", skewed(14, 0.7, 1.7 * ill + inflammation), albumin.toFixed(1)];
  });
  const markers = { "CRP (mg/L)": "higher", "Albumin (g/L)": "lower" };
  return [{ text, outcome: "Sepsis", markers }];
}

function independent() {
  const cohort = (name, assay, count, seed, separation) => ({
    text: table(["Infarction", assay], count, seed, (ill, normal) => [
      ill ? "yes" : "no",
      skewed(9, 0.9, separation * ill + normal()),
    ]),
    name,
    outcome: "Infarction",
    markers: { [assay]: "higher" },
  });
  return [
    cohort("Synthetic cohort 1", "Assay A", 180, 19_870_305, 1.9),
    cohort("Synthetic cohort 2", "Assay B", 150, 19_991_231, 1.1),
  ];
}

function grouped() {
  const settings = [
    ["Clinic", 1.7],
    ["Dialysis", 0.8],
    ["Ward", 1.2],
  ];
  const columns = ["Setting", "Deficient", "Ferritin"];
  const text = table(columns, 360, 20_010_911, (ill, normal, index) => {
    const [setting, separation] = settings[Math.floor(index / 120)];
    return [setting, ill ? "yes" : "no", skewed(90, 0.7, normal() - separation * ill)];
  });
  return [{ text, outcome: "Deficient", markers: { Ferritin: "lower" }, group: "Setting" }];
}

function sampleOf({ text, outcome, markers, ...keys }) {
  const sample = Object.assign(new Sample(), { isExample: true });
  sample.table.set({ text });
  sample.spec = {
    ...keys,
    outcome: { column: outcome, positive: "yes" },
    markers: Object.entries(markers).map(([column, direction]) => ({ column, direction })),
  };
  return sample;
}

const study = (samples, name, condition) => () => [samples().map(sampleOf), { name, condition }];

/** For each example, a function that gives its samples and its options. */
export const EXAMPLES = {
  "Two tests": study(paired, "Synthetic: two tests, same patients", "sepsis"),
  "Two cohorts": study(independent, "Synthetic: two assays, two cohorts", "infarction"),
  "Three settings": study(grouped, "Synthetic: one test, three settings", "iron deficiency"),
};
