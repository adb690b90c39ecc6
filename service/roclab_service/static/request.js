// From the work to its controls, to the request for a job, and back from a saved spec.
import { OPTIONS } from "./controls/options.js";
import { bind, declaredKeys, flatten, only } from "./controls/bind.js";
import { text } from "./controls/inputs.js";
import { ESSENTIALS } from "./controls/design.js";
import { REFINEMENTS } from "./controls/refinements.js";
import { FILE_KEYS, READING } from "./controls/reading.js";
import { Sample } from "./data/sample.js";
import { SPEC_OF_COUNTS } from "./data/table.js";
import { work } from "./data/work.js";
import { setAt } from "./paths.js";

const isSeveral = () => work.samples.length > 1;

const NAME = { key: "name", label: "Name of the sample", widget: text, when: isSeveral };
const hasColumns = ({ sample }) => !sample.table.counts;
const isRead = ({ sample }) => sample.ownColumns.length > 0;

const SAMPLE = [
  NAME,
  ...only(hasColumns, READING),
  ...only(isRead, ESSENTIALS),
  ...only(isRead, REFINEMENTS),
];

export function sampleControls(sample, data = sample.spec) {
  const index = work.samples.indexOf(sample);
  const place = { name: `sample-${index + 1}`, pointer: isSeveral() ? `/samples/${index}` : "" };
  const scope = { ...work, ...place, sample, data, column: sample.column(data.outcome?.column) };
  return bind(SAMPLE, scope);
}

export const studyControls = (data = work.options) =>
  bind(OPTIONS, { ...work, name: "study", pointer: "", data });

const pick = (data, keys) =>
  Object.fromEntries(
    keys.filter((key) => data?.[key] !== undefined).map((key) => [key, data[key]]),
  );

/** What the service needs to know in order to show a sample's two tables as it reads them. */
export function readingOptions({ spec, hasTests, isClinical }) {
  const keys = hasTests && !isClinical ? ["test", "value"] : [];
  const tests = pick(spec.long, keys);
  return {
    table: { ...pick(spec, FILE_KEYS), ...(tests.test && tests.value && { tests }) },
    outcomes: pick(spec.long?.outcomes, FILE_KEYS),
  };
}

/** A copy of the data with only what applies, as the service takes it. */
function sent(data, controlsOf) {
  const copy = structuredClone(data);
  const controls = flatten(controlsOf(copy)).filter(({ field }) => field.key);
  for (const { field, scope } of controls) setAt(scope.data, field.key, undefined);
  for (const { field, scope, applies, value, isSet } of controls) {
    if (field.includes) setAt(scope.data, field.includes, applies && value ? {} : undefined);
    if (!applies || !(isSet || field.isPreset)) continue;
    setAt(scope.data, field.key, field.send ? field.send(value) : value);
  }
  return copy;
}

function sampleRequest(sample, suffix) {
  const { table, outcomes } = sample;
  const spec = table.counts
    ? { ...SPEC_OF_COUNTS, ...(suffix && pick(sample.spec, ["name"])) }
    : sent(sample.spec, (copy) => sampleControls(sample, copy));
  const tables = { [`file${suffix}`]: table };
  if (suffix) {
    spec.name ??= table.name.replace(/(?<=.)\.\w+$/, "") || undefined;
    spec.file = `file${suffix}`;
  }
  if (!outcomes.isEmpty && !table.counts) {
    setAt(spec, "long/outcomes", {
      ...spec.long?.outcomes,
      ...(suffix && { file: `outcomes${suffix}` }),
    });
    tables[`outcomes${suffix}`] = outcomes;
  }
  return { spec, tables };
}

/** The spec, and the tables by the names of their parts, as they are at this moment. */
export function buildRequest() {
  const parts = work.samples.map((one, index) => sampleRequest(one, isSeveral() ? index + 1 : ""));
  const samples = parts.map(({ spec }) => spec);
  const spec = {
    ...(isSeveral() ? { samples } : samples[0]),
    ...sent(work.options, studyControls),
  };
  const tables = parts.flatMap((part) => Object.entries(part.tables));
  return {
    spec,
    files: Object.fromEntries(tables.map(([part, { uploads }]) => [part, uploads])),
    texts: Object.fromEntries(tables.map(([part, { typed }]) => [part, typed])),
    signature: JSON.stringify([spec, tables.map(([, { version }]) => version)]),
  };
}

/** Take over a spec's choices. The tables stay, so one spec serves each new export. */
export function loadSpec({ samples: listed, ...top }) {
  const sampleKeys = declaredKeys(SAMPLE).map((key) => key.split("/")[0]);
  const shared = pick(
    top,
    sampleKeys.filter((key) => key !== "name"),
  );
  for (const key of [...Object.keys(shared), "data", "dataset", "file"]) delete top[key];
  const loaded = (listed?.length ? listed : [{}]).map((own, index) => {
    const { data, dataset, file, ...spec } = structuredClone({ ...shared, ...own });
    for (const key of ["data", "dataset", "file"]) delete spec.long?.outcomes?.[key];
    const sample = work.samples[index] ?? new Sample();
    return Object.assign(sample, { spec, hasOldChoices: false });
  });
  work.samples = [...loaded, ...work.samples.slice(loaded.length).filter((one) => one.isOwnWork)];
  work.options = { cutoffs: [{ method: "youden" }], ...top };
  for (const { field, scope } of flatten([
    ...loaded.flatMap((one) => sampleControls(one)),
    ...studyControls(),
  ])) {
    if (field.load) setAt(scope.data, field.key, field.load(scope.data));
  }
}
