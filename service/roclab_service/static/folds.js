// Parts of the page that open on request. What is closed is not drawn at all.
import { changed } from "./updates.js";
import { h } from "./view.js";

export const opened = new Set();

/** `content` is a function, which is called only while the fold is open. */
export function fold(name, summary, content) {
  const open = opened.has(name);
  function onclick(event) {
    event.preventDefault();
    if (!opened.delete(name)) opened.add(name);
    changed();
  }
  return h(
    "details",
    { id: name, class: "fold", open },
    h("summary", { onclick }, summary),
    open && content(),
  );
}
