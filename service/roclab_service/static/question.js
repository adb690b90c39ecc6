// A question that must be answered before work is replaced.
import { button, h, render } from "./view.js";

/** `answers` maps each button's label to what it does. Escape and Cancel do nothing. */
export function ask(question, answers) {
  const dialog = document.querySelector("dialog");
  const answer = ([label, action], index) =>
    button(
      label,
      () => {
        dialog.close();
        action();
      },
      { class: index ? "" : "primary" },
    );
  render(
    dialog,
    h("p", { id: "question" }, question),
    h(
      "div",
      { class: "buttons" },
      Object.entries(answers).map(answer),
      button("Cancel", () => dialog.close(), { autofocus: true, key: "cancel" }),
    ),
  );
  dialog.showModal();
}
