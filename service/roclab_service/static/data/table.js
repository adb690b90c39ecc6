// One table, which is pasted text, files or four typed counts, and how the service reads it.
import { read, upload } from "../api.js";
import { changed } from "../updates.js";

const TYPING_MILLISECONDS = 250;
export const COUNTS = {
  tp: { name: "True positives", row: "present,positive" },
  fp: { name: "False positives", row: "absent,positive" },
  fn: { name: "False negatives", row: "present,negative" },
  tn: { name: "True negatives", row: "absent,negative" },
};
export const SPEC_OF_COUNTS = {
  outcome: { column: "Condition", positive: "present" },
  markers: [{ column: "Test", positive: "positive" }],
  count: "Patients",
};

let versions = 0;

export class Table {
  text = "";
  files = [];
  counts = null; // the texts typed in the 2×2 table, if that is in use
  version = ++versions;
  preview = null; // the last that could be had, so that a typo does not take the controls away
  problem = null;
  isReading = false;
  #asked = null;

  set({ text = "", files = [], counts = null }) {
    Object.assign(this, { text, files, counts, version: ++versions });
    if (this.isEmpty || counts) this.preview = null;
    changed();
  }

  get isEmpty() {
    return !this.text.trim() && !this.files.length && !this.counts;
  }

  /** Whether there is anything to lose. */
  get hasContent() {
    return this.counts ? Object.values(this.counts).some(Boolean) : !this.isEmpty;
  }

  get name() {
    return this.files.map(({ name }) => name).join(", ");
  }

  /** The table as text, unless it is in files. */
  get typed() {
    if (!this.counts) return this.text;
    const rows = Object.entries(COUNTS).map(([cell, { row }]) => `${row},${this.counts[cell]}\n`);
    return ["Condition,Test,Patients\n", ...rows].join("");
  }

  get uploads() {
    return this.files.length ? this.files : [new File([this.typed], "table")];
  }

  /** Have the service read the table, unless it has already done so with these options. */
  async read(options) {
    const asked = JSON.stringify([this.version, options]);
    if (asked === this.#asked) return;
    this.#asked = asked;
    this.problem = null;
    this.isReading = !this.isEmpty && !this.counts;
    if (!this.isReading) return;
    const isWanted = () => asked === this.#asked;
    if (this.text) await new Promise((resume) => setTimeout(resume, TYPING_MILLISECONDS));
    const outcome = await read("/v1/datasets/preview", {
      ...upload(options, { file: this.uploads }),
      isWanted,
    }).then(
      (preview) => ({ preview }),
      (problem) => ({ problem }),
    );
    if (!isWanted()) return;
    Object.assign(this, outcome, { isReading: false });
    changed();
  }

  readAgain() {
    this.#asked = null;
  }
}

/** Files are copied into memory, so that one which changes on the disk cannot change a result. */
export const copied = (files) =>
  Promise.all([...files].map(async (file) => new File([await file.arrayBuffer()], file.name)));
