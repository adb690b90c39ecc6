// Carries the work over a reload, or a visit to another page.
//
// Browsers write a tab's session storage to disk, and restore it if a closed tab is reopened. So
// the work is put there only as the tab moves on to another page, which `pageswap` tells apart from
// closing, and is taken out again on return. Where that is not possible, the browser asks first.
import { opened } from "../folds.js";
import { Sample } from "./sample.js";
import { hasOwnWork, startAfresh, work } from "./work.js";

const KEY = "work";
const MOST_BYTES = 1_500_000; // as base64, this fits the smallest browser's storage

const encodings = new WeakMap(); // of files, made beforehand because leaving cannot wait

export function keepWork(isBusy) {
  restore();
  addEventListener("pageshow", () => storage()?.removeItem(KEY));
  addEventListener("pageswap", () => storage()?.setItem(KEY, snapshot(canKeepTables())));
  addEventListener("beforeunload", (event) => {
    if ((hasOwnWork() && !canKeepTables()) || isBusy()) event.preventDefault();
  });
}

export function prepareFiles() {
  for (const file of tables().flatMap(({ files }) => files)) {
    if (encodings.has(file) || file.size > MOST_BYTES) continue;
    encodings.set(file, null);
    const reader = new FileReader();
    reader.onload = () => encodings.set(file, reader.result.split(",")[1] ?? "");
    reader.readAsDataURL(file);
  }
}

function storage() {
  try {
    return sessionStorage;
  } catch {
    return null; // the user has forbidden it
  }
}

const tables = () => work.samples.flatMap(({ table, outcomes }) => [table, outcomes]);

function canKeepTables() {
  const files = tables().flatMap((table) => table.files);
  const size = new Blob([...files, ...tables().map(({ text }) => text)]).size;
  const isReady = files.every((file) => typeof encodings.get(file) === "string");
  return "onpageswap" in window && Boolean(storage()) && size <= MOST_BYTES && isReady;
}

function snapshot(withTables) {
  const content = ({ text, counts, files }) =>
    withTables ? { text, counts, files: files.map((one) => [one.name, encodings.get(one)]) } : {};
  const samples = work.samples.map(({ table, outcomes, ...choices }) => ({
    table: content(table),
    outcomes: content(outcomes),
    choices,
  }));
  return JSON.stringify({ samples, options: work.options, folds: [...opened] });
}

function restore() {
  const kept = JSON.parse(storage()?.getItem(KEY) ?? null);
  if (!kept) return;
  const fileOf = ([name, base64]) =>
    new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name);
  const samples = kept.samples.map(({ choices, ...tables }) => {
    const sample = Object.assign(new Sample(), choices);
    for (const [name, { files = [], ...content }] of Object.entries(tables)) {
      sample[name].set({ ...content, files: files.map(fileOf) });
    }
    return sample;
  });
  startAfresh(samples, kept.options);
  kept.folds.forEach((name) => opened.add(name));
}
