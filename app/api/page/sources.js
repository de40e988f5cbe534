// Whether the specimens asked about come from a source that training saw.

import { element } from "./dom.js";
import { part, state, update } from "./state.js";

/** @type {(() => void)[]} */
const askers = [];

/**
 * Makes the label a tick box. All such boxes are one choice, and a change of it calls each `askAgain`.
 * @type {(label: HTMLElement, askAgain: () => void) => void}
 */
export function sourceChoice(label, askAgain) {
  const [box, text] = [element("input", { type: "checkbox" }), element("span", {})];
  label.append(box, text);
  askers.push(askAgain);
  box.onchange = () => {
    update({ knownSource: !state.knownSource });
    for (const ask of askers) ask();
  };
  part(["version", "knownSource"], ({ version, knownSource }) => {
    label.hidden = !version?.new_source_temperature;
    text.textContent = `From a source (${version?.source?.name}) that training saw`;
    box.checked = knownSource;
  });
}
