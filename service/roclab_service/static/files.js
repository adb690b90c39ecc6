// Files from and to the user's disk.
import { h, link } from "./view.js";

const KEEP_MILLISECONDS = 60_000;

export function filePicker(label, take, props) {
  function onchange({ target }) {
    if (target.files.length) take([...target.files]);
    target.value = ""; // so that the same file, once mended, can be chosen again
  }
  return [
    link(label, ({ target }) => target.nextSibling.click(), { key: label }),
    h("input", { ...props, type: "file", hidden: true, onchange }),
  ];
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MILLISECONDS);
}
