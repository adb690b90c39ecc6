// From the page's samples and options to the request for a job.
import { Problem } from "./api.js";

const SEED = 1; // fixed, so that the page, its report and its curl command all agree

export function buildRequest(samples, { prevalence, moreKeys }) {
  const parts = samples.map((_, index) => (samples.length > 1 ? `file${index + 1}` : "file"));
  const specs = samples.map((sample) => sample.spec);
  const hasPairs = specs.length > 1 || specs[0].markers.length > 1 || specs[0].group !== undefined;
  const spec = {
    ...(specs.length > 1
      ? { samples: specs.map((own, index) => ({ ...own, file: parts[index] })) }
      : specs[0]),
    prevalence: proportion(prevalence),
    bootstrap: { seed: SEED },
    compare: hasPairs ? {} : undefined,
    ...jsonObject(moreKeys),
  };
  return {
    spec,
    tables: Object.fromEntries(parts.map((part, index) => [part, samples[index].table])),
  };
}

function proportion(percentage) {
  if (!percentage.trim()) return undefined;
  // Shifting the decimal point in the text keeps 0.7% from becoming 0.006999999999999999.
  const value = Number(`${percentage.replace(",", ".").replace("%", "").trim()}e-2`);
  if (value > 0 && value < 1) return value;
  throw new Problem({ detail: "The prevalence must be a percentage above 0 and below 100." });
}

function jsonObject(text) {
  try {
    const value = JSON.parse(text.trim() || "{}");
    if (value?.constructor !== Object) throw new SyntaxError("They go between { and }.");
    return value;
  } catch (error) {
    throw new Problem({ detail: `The further keys are not a JSON object. ${error.message}` });
  }
}
