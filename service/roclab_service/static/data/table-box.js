// Where a table is pasted, dropped or typed.
import { filePicker } from "../files.js";
import { setAt } from "../paths.js";
import { twoByTwo } from "../two-by-two.js";
import { h, link } from "../view.js";
import { COUNTS, copied } from "./table.js";
import { ifAgreed, replaceTable, takeFiles } from "./work.js";

const LONGEST_TEXT = 300_000; // a text box with more than this is too slow to type in
const INVITATION =
  "Paste cells from a spreadsheet,\nwith their headings, or drop a\nfile: CSV, Excel, SPSS and more.";

const lastTexts = new WeakMap();

/** Whether most of the old text is gone, so that this is another table and not a correction. */
function isAnother(old, text) {
  let [start, end] = [0, 0];
  while (start < old.length && old[start] === text[start]) start++;
  while (start + end < old.length && old.at(-1 - end) === text.at(-1 - end)) end++;
  return 2 * (start + end) <= old.length;
}

/** `which` is "table" or "outcomes". */
export function tableBox(sample, which) {
  const table = sample[which];
  const isMain = which === "table";
  const replace = (content) => (isMain ? replaceTable(sample, content) : set(content));

  function set(content) {
    table.set(content);
    if (!isMain && table.isEmpty) setAt(sample.spec, "long/outcomes", undefined);
  }

  function take(files) {
    if (isMain) return takeFiles(files, sample);
    const action = async () => replace({ files: await copied(files) });
    ifAgreed(!table.isEmpty, "Replace the table of outcomes?", "Replace the table", action);
  }

  function oninput({ target: { value: text } }) {
    const old = table.text || (lastTexts.get(table) ?? "");
    lastTexts.set(table, old);
    if (text.length > LONGEST_TEXT) replace({ files: [new File([text], "pasted.txt")] });
    else if (text.trim() && isAnother(old, text)) replace({ text });
    else {
      if (text.trim()) sample.isExample = false; // there is now something of the user's in it
      set({ text });
    }
  }

  function ondrop(event) {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    take([...event.dataTransfer.files]);
  }

  const textBox = h("textarea", {
    "aria-label": isMain ? "Table" : "Table of outcomes",
    placeholder: isMain ? INVITATION : "Paste it, or drop its file.",
    rows: isMain ? 5 : 2,
    wrap: "off",
    spellcheck: "false",
    autocomplete: "off", // or the browser would keep the text in its history
    value: table.text,
    oninput,
    "data-version": table.version,
  });
  const remove = () => ifAgreed(true, `Remove “${table.name}”?`, "Remove", () => set({}));
  const file = h(
    "div",
    { class: "file" },
    h("b", {}, table.name),
    link("✕", remove, { "aria-label": `Remove ${table.name}` }),
  );
  const switchTo = (label, content) =>
    link(
      label,
      () =>
        ifAgreed(
          table.hasContent && !sample.isExample,
          "Replace the table?",
          "Replace the table",
          () => replace(content),
        ),
      { key: "switch" },
    );
  return h(
    "div",
    { class: "table-box", ondrop },
    table.counts ? countsBox(table) : table.files.length ? file : textBox,
    h(
      "div",
      { class: "links" },
      filePicker(isMain ? "Choose a file" : "Choose the file of outcomes", take, {
        multiple: true,
      }),
      isMain &&
        (table.counts
          ? switchTo("Paste a table", {})
          : switchTo("Type a 2×2 table", { counts: {} })),
    ),
  );
}

const isCount = (text) => /^\d+$/.test(text);

export const countsNextStep = ({ counts }) =>
  counts &&
  !Object.keys(COUNTS).every((cell) => isCount(counts[cell])) &&
  "Type a whole number in each of the four cells.";

function countsBox(table) {
  const cell = (key) =>
    h("input", {
      "aria-label": COUNTS[key].name,
      "aria-invalid": Boolean(table.counts[key]) && !isCount(table.counts[key]) && "true",
      placeholder: COUNTS[key].name,
      inputmode: "numeric",
      autocomplete: "off",
      value: table.counts[key] ?? "",
      oninput: ({ target }) =>
        table.set({ counts: { ...table.counts, [key]: target.value.trim() } }),
    });
  return twoByTwo(Object.keys(COUNTS).map(cell));
}
