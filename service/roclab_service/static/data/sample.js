// One sample of participants: its tables, and its keys of the spec.
import { Table } from "./table.js";

export class Sample {
  table = new Table();
  outcomes = new Table();
  spec = {};
  isExample = false;
  hasOldChoices = false; // they were made for a table that this one replaced

  get isOwnWork() {
    return !this.isExample && (this.table.hasContent || this.outcomes.hasContent);
  }

  get isClinical() {
    return ["fhir", "hl7"].includes(this.table.preview?.table?.format);
  }

  /** Whether each row is one result, so that markers are tests and not columns. */
  get hasTests() {
    return this.isClinical || this.spec.layout === "results";
  }

  /** Whether rows are gathered by patient. */
  get isJoined() {
    return this.isClinical || Boolean(this.spec.layout) || !this.outcomes.isEmpty;
  }

  get tests() {
    return (this.hasTests && this.table.preview?.table?.tests) || [];
  }

  get ownColumns() {
    return columnsOf(this.table);
  }

  get outcomeColumns() {
    return columnsOf(this.outcomes);
  }

  /** All that a spec can name. Of two with one name, the service takes the second table's. */
  get columns() {
    return [...this.#byName.values()];
  }

  column(name) {
    return this.#byName.get(name);
  }

  #known = { sources: [] };

  get #byName() {
    const sources = [this.table.preview, this.outcomes.preview, this.hasTests];
    if (sources.some((source, index) => source !== this.#known.sources[index])) {
      const all = [...this.tests, ...this.ownColumns, ...this.outcomeColumns];
      this.#known = { sources, byName: new Map(all.map((column) => [column.name, column])) };
    }
    return this.#known.byName;
  }
}

const columnsOf = ({ preview }) => preview?.table?.columns ?? [];
