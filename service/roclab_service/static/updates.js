// Any module may say that something has changed. The page then catches up, once for all changes.

let catchUp;
let isDue = false;
let isPressed = false;

export function onChange(callback) {
  catchUp = callback;
  // Pressing a button first commits the field that had the focus. If the page moved in answer,
  // the button would no longer be under the pointer when it is released.
  addEventListener("mousedown", ({ target }) => {
    isPressed = Boolean(target.closest("button, summary, .pill, .tick, a"));
  });
  for (const type of ["mouseup", "dragend", "contextmenu", "blur"]) {
    addEventListener(type, () => {
      isPressed = false;
      setTimeout(flush);
    });
  }
}

export function changed() {
  isDue = true;
  queueMicrotask(() => isPressed || flush());
}

/** Catch up now, for code that goes on to use the result. */
export function flush() {
  if (!isDue) return;
  isDue = false;
  catchUp();
}
