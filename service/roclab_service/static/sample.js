// One sample of participants: its table, as text or a file, and the choices made for it.
import { describe } from "./api.js";
import { choicesForm } from "./choices-form.js";
import { Choices } from "./choices.js";
import { el, fill, hint } from "./dom.js";
import { POSITIVE } from "./examples.js";
import { count, words } from "./format.js";
import { readingForm } from "./reading-form.js";

const TYPING_MILLISECONDS = 350;
const INVITATION =
  "Paste cells from a spreadsheet, with\ntheir column names, or drop a file:\nCSV, XLSX or Parquet.";

export class Sample {
  table = ""; // pasted text, or a File
  dataset = null; // how the service reads it
  problem = null;
  #example = null;
  #reading = null; // stands for the reading under way, if there is one
  #onChange;

  constructor({ onChange, onRemove }) {
    this.#onChange = onChange;
    this.textBox = el("textarea", {
      className: "table",
      ariaLabel: "Table",
      placeholder: INVITATION,
      rows: 6,
      wrap: "off",
      spellcheck: false,
      oninput: () => this.use(this.textBox.value, TYPING_MILLISECONDS),
    });
    const picker = el("input", { type: "file", hidden: true });
    picker.onchange = () => {
      if (picker.files.length) this.use(picker.files[0]);
      picker.value = ""; // so that the same file, once mended, can be chosen again
    };
    [this.caption, this.form, this.settings] = [hint(), el("div"), el("div")];
    const heading = el(
      "div",
      { className: "heading" },
      el("h2", {}, "Data"),
      el("button", { className: "link", onclick: () => picker.click() }, "Choose a file"),
      el("button", { className: "link remove", onclick: () => onRemove(this) }, "Remove"),
    );
    const parts = [heading, picker, this.textBox, this.caption, this.form, this.settings];
    this.element = el("section", { className: "card sample" }, parts);
    this.#forget();
  }

  /** Take the user's own table. Choices outlive an edit or a mended file, and nothing else. */
  use(table, delay = 0) {
    if (this.#example || table.name !== this.table.name) this.#forget();
    this.table = table;
    if (table instanceof File) this.textBox.value = "";
    this.textBox.placeholder = table.name
      ? `${table.name}\n\nPaste or drop to replace it.`
      : INVITATION;
    this.read(delay);
  }

  useExample(example) {
    this.#example = example;
    this.table = this.textBox.value = example.text;
    this.choices.outcome = example.outcome;
    this.choices.group = example.group ?? null;
    this.choices.roles.set(POSITIVE, "positive");
    for (const [name, direction] of Object.entries(example.markers))
      this.choices.markers.set(name, { direction });
    this.read();
  }

  async read(delay = 0) {
    const reading = (this.#reading = {});
    this.problem = null;
    this.#onChange();
    await new Promise((resume) => setTimeout(resume, delay));
    if (reading !== this.#reading) return;
    let [dataset, problem] = [null, null];
    try {
      if (!this.isEmpty) dataset = await describe(this.table, this.fileOptions);
    } catch (error) {
      problem = error;
    }
    if (reading !== this.#reading) return;
    [this.dataset, this.problem, this.#reading] = [dataset, problem, null];
    if (dataset) this.choices.fit(distinct([...dataset.columns, ...dataset.tests]));
    this.#draw();
    this.#onChange();
  }

  get isEmpty() {
    return typeof this.table === "string" && !this.table.trim();
  }

  get name() {
    return this.#example?.name ?? this.table.name?.replace(/(?<=.)\.\w+$/, "");
  }

  get number() {
    return [...this.element.parentNode.children].indexOf(this.element) + 1;
  }

  get nextStep() {
    if (this.isEmpty) return "Paste a table, drop a file, or try a synthetic example.";
    if (this.#reading) return "Reading the table…";
    return this.problem ? "Mend the table, or say how to read it." : this.choices.nextStep;
  }

  get spec() {
    return { name: this.name, ...this.fileOptions, ...this.declared, ...this.choices.spec };
  }

  #forget() {
    [this.#example, this.choices, this.fileOptions, this.declared] = [null, new Choices(), {}, {}];
    fill(this.form);
    fill(
      this.settings,
      readingForm(this.fileOptions, this.declared, () => this.read()),
    );
  }

  #draw() {
    const { dataset } = this;
    const facts = [
      this.#example ? "Synthetic data" : this.table.name,
      dataset && `${count(dataset.rows)} rows`,
      dataset?.set_aside.map((rows) => `${count(rows.count)} set aside: ${words(rows.reason)}`),
    ];
    fill(this.caption, facts.flat().filter(Boolean).join(" · "));
    fill(this.form, dataset && choicesForm(this.choices, this.#onChange));
  }
}

/** Columns under the names that a spec knows them by: crp#2 is the second of two named crp. */
function distinct(columns) {
  const byName = Map.groupBy(columns, ({ name }) => name);
  return columns.map((column) => {
    const alike = byName.get(column.name);
    return alike.length > 1
      ? { ...column, name: `${column.name}#${alike.indexOf(column) + 1}` }
      : column;
  });
}
