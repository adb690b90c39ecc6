// A job's result, as the service formats it. Each part is fetched when it is first needed.
import { call } from "../api.js";
import { changed } from "../updates.js";

export class Result {
  #parts = new Map();
  #isWanted;

  constructor(path, isProvisional, isWanted) {
    Object.assign(this, { path, isProvisional });
    this.#isWanted = isWanted;
  }

  /** Fetch what is in view from the start, so that the page changes only once. */
  async load() {
    this.report = JSON.parse(await (await this.#fetch("report.json", {})).text());
    const figures = this.report.sections[0].blocks.flatMap(({ figure }) => figure ?? []);
    const parts = figures.map(({ kind }) => this.plot(kind));
    if (this.hasCurves) parts.push(this.thresholds());
    await Promise.all(parts.map(({ loading }) => loading));
  }

  get hasCurves() {
    return this.report.sections[0].blocks.some(({ figure }) => figure?.kind === "roc");
  }

  /** Its `value` has the image's address, its `viewBox`, and the `area` between the axes. */
  plot(kind) {
    return this.#part(`plots/${kind}.svg`, {}, async (blob) => {
      const root = (await blob.text()).match(/<svg[^>]*>/)[0];
      const attribute = (name) => root.match(` ${name}="([^"]*)"`)?.[1];
      const area = attribute("data-plot-area")?.split(" ").map(Number);
      return { src: URL.createObjectURL(blob), viewBox: attribute("viewBox"), area };
    });
  }

  thresholds(query = {}) {
    return this.#part("points.json", query, async (blob) => JSON.parse(await blob.text()));
  }

  close() {
    for (const { value } of this.#parts.values()) if (value?.src) URL.revokeObjectURL(value.src);
  }

  #fetch(name, query) {
    const all = new URLSearchParams({ ...query, ...(this.isProvisional && { provisional: true }) });
    return call(`${this.path}/${name}?${all}`, { isWanted: this.#isWanted });
  }

  /** An object that gains a `value` or a `problem`. */
  #part(name, query, parse) {
    const key = JSON.stringify([name, query]);
    if (!this.#parts.has(key)) {
      const part = {};
      part.loading = this.#fetch(name, query)
        .then(parse)
        .then(
          (value) => (part.value = value),
          (problem) => (part.problem = problem),
        )
        .then(changed);
      this.#parts.set(key, part);
    }
    return this.#parts.get(key);
  }
}
