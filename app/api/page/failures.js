// Each attempt's failure, in the box that bears its name.

import { bringIntoView, button, paragraph, present } from "./dom.js";
import { restated } from "./options.js";
import { part } from "./state.js";

const LISTED_CELLS = 5;

/** @type {(failure: Failure) => Content[]} */
function explanation({ error, retry }) {
  // The message itself names the first cell.
  const cells = (error.cells ?? [])
    .slice(1, LISTED_CELLS)
    .map((each) => `Row ${each.row}, ${each.column}: ${restated(each.message)}`);
  const mayPass = !error.status || error.status === 429 || error.status >= 500;
  return [
    [restated(error.message), ...cells].join("\n"),
    mayPass ? paragraph("actions", button("Try again", retry)) : "",
  ];
}

for (const box of document.querySelectorAll("[data-failure]")) {
  /** @type {Failure | null} */
  let shown = null;
  part(["failures"], ({ failures }) => {
    const failure = failures[present(box.getAttribute("data-failure"))] ?? null;
    if (failure === shown) return;
    shown = failure;
    box.replaceChildren(...(failure ? explanation(failure) : []));
    if (failure) requestAnimationFrame(() => bringIntoView(box));
  });
}
