// What the user has said of one table's columns. Nothing here is ever guessed.

export class Choices {
  outcome = null;
  group = null;
  roles = new Map(); // label -> "positive", "negative" or "excluded"
  markers = new Map(); // column -> its keys in the spec

  /** Take the columns of a table that was read anew, and forget choices that no longer fit. */
  fit(columns) {
    this.columns = columns;
    if (!this.column(this.outcome)?.labels) this.outcome = null;
    if (!this.column(this.group)?.labels) this.group = null;
    for (const name of this.markers.keys()) if (!this.column(name)) this.markers.delete(name);
    this.roles = new Map([...this.roles].filter(([label]) => this.labels.includes(label)));
    const fitsTwo = this.labelled("positive").length === 1 && !this.labelled("excluded").length;
    if (this.isBinary && !fitsTwo) this.roles.clear();
  }

  column(name) {
    return this.columns?.find((column) => column.name === name);
  }

  get labels() {
    return this.column(this.outcome)?.labels.map(({ label }) => label) ?? [];
  }

  get isBinary() {
    return this.labels.length <= 2;
  }

  labelled(role) {
    return this.labels.filter((label) => this.roles.get(label) === role);
  }

  setOutcome(name) {
    this.outcome = name;
    this.roles.clear();
    this.markers.delete(name);
    if (this.group === name) this.group = null;
  }

  /** What is still to be chosen, in words; null once there is a whole spec. */
  get nextStep() {
    if (this.outcome === null) return "Choose the column that holds the outcome.";
    if (!this.labelled("positive").length)
      return "Say which label means that the condition is present.";
    if (!this.isBinary && !this.labels.every((label) => this.roles.has(label))) {
      return "Say of each label whether it is positive, negative or left out.";
    }
    if (!this.isBinary && !this.labelled("negative").length) return "Say which label is negative.";
    if (!this.markers.size) return "Tick one or more markers.";
    for (const [name, marker] of this.markers) {
      if (!marker.direction) return `Say which values of “${name}” indicate the condition.`;
    }
    return null;
  }

  get spec() {
    const oneOrMore = (labels) => (labels.length === 1 ? labels[0] : labels);
    return {
      outcome: {
        column: this.outcome,
        positive: oneOrMore(this.labelled("positive")),
        negative: this.isBinary ? undefined : oneOrMore(this.labelled("negative")),
      },
      markers: this.columns
        .filter(({ name }) => this.markers.has(name))
        .map(({ name }) => ({ column: name, ...this.markers.get(name) })),
      group: this.group ?? undefined,
    };
  }
}
