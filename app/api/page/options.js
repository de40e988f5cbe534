// The API's options as the page's controls, and the server's sentences in those terms.

import { element, setValue } from "./dom.js";

/** The API's `landmarks` are the kernel's centres, which a person would take for those of a wing. */
export const BASES = {
  linear: "Linear",
  log: "Log-linear",
  quadratic: "Quadratic",
  log_quadratic: "Log-quadratic",
  landmarks: "RBF kernel",
};

/**
 * `tick` is the value that a checkbox gives.
 * @type {Record<string, Control>}
 */
export const CONTROLS = {
  sheet: { title: "Sheet", choices: {} },
  header_row: { title: "Header row", inputMode: "numeric", placeholder: "Automatic" },
  label: { title: "Label", placeholder: "the column's name" },
  decimal: { title: "Decimal mark", choices: { point: "Point", comma: "Comma" } },
  na: { title: "Cells that mean missing", placeholder: "such as 0; unknown", separator: ";" },
  charset: { title: "Encoding", placeholder: "such as cp1250" },
  literal_labels: { title: "Take labels as typed", tick: "true" },
  literal_numbers: { title: "Take runs of nines as numbers", tick: "true" },
  basis: { title: "Basis", choices: BASES },
  regularization: { title: "Regularization", inputMode: "decimal" },
  tolerance: { title: "Tolerance", inputMode: "decimal" },
  folds: { title: "Folds", inputMode: "numeric" },
  comment: { title: "Comment" },
  class_weight: { title: "Count rare classes as much as common ones", tick: "balanced" },
  missing: { title: "Leave out rows with gaps", tick: "skip" },
  shape: { title: "Do not align landmarks", tick: "false" },
  keep_specimens: { title: "Keep no specimens", tick: "false" },
};

/** @type {Record<string, string>} */
export const ROLES = {
  label: "Label",
  features: "Measurement",
  categories: "Category",
  id: "Id",
  group: "Group",
  genus: "Genus, before the label",
};

/** @type {(() => void)[] | null} */
let heldByPress = null;

/**
 * A press on a button ends the typing in a field. If that moved the button, the press would be lost.
 * @type {(change: () => void) => void}
 */
function afterPress(change) {
  if (heldByPress) heldByPress.push(change);
  else change();
}

function release() {
  const changes = heldByPress ?? [];
  heldByPress = null;
  for (const change of changes) change();
}

addEventListener("mousedown", ({ target }) => {
  if (target instanceof Element && target.closest("button")) heldByPress ??= [];
});
addEventListener("click", release, { capture: true }); // before the button acts on the options
addEventListener("mouseup", () => setTimeout(release)); // for a press that slid off

/**
 * `change` is called with the option's new value, which is null for its default.
 * @type {(name: string, change: (value: string | string[] | null) => void) => HTMLElement}
 */
export function optionField(name, change) {
  const { title, tick, choices, separator, ...properties } = CONTROLS[name];
  if (tick) {
    const box = element("input", { name, type: "checkbox", onchange: () => change(box.checked ? tick : null) });
    return element("label", { className: "choice" }, box, title);
  }
  const control = choices ? element("select", { name }) : element("input", { name, ...properties });
  if (choices) setChoices(control, Object.entries(choices));
  control.onchange = () => {
    const text = choices ? control.value : control.value.trim();
    afterPress(() => change((text && separator ? text.split(separator).map((item) => item.trim()) : text) || null));
  };
  return element("label", {}, title, control);
}

/** @type {(select: HTMLElement, pairs: [value: string, text: string][]) => void} */
export function setChoices(select, pairs) {
  select.replaceChildren(new Option("Automatic", ""), ...pairs.map(([value, text]) => new Option(text, value)));
}

/** @type {(container: HTMLElement, options: Options) => void} */
export function showOptions(container, options) {
  for (const control of /** @type {NodeListOf<Field>} */ (container.querySelectorAll("[name]"))) {
    if (control.type === "checkbox") control.checked = Boolean(options[control.name]);
    else setValue(control, [options[control.name] ?? ""].flat().join("; "));
  }
}

/**
 * What the page calls an option that has this value, if it has a control for it.
 * @type {(name: string, value?: string) => string | undefined}
 */
export function wording(name, value) {
  if (name === "model") return "another “Model name”";
  if (name === "promote") return "“Go on anyway”";
  if (name === "source") return value ? `“Source: ${value === "none" ? "None" : value}”` : "“Source”";
  if (name === "known_source") return "“From a source that training saw”";
  if (name === "add_to") return value === "live" ? "“Add to its specimens”" : `“Add to version ${value}”`;
  if (name in ROLES) return value ? `the column name ${value}` : `“${ROLES[name]}”`;
  const control = CONTROLS[name];
  if (!control) return undefined;
  return value && !control.tick ? `“${control.title}: ${control.choices?.[value] ?? value}”` : `“${control.title}”`;
}

// The server writes an option as name=value. What stands in quotes is the user's own text.
const MENTION = /(?<!\w)'.*?'(?!\w)|\b([a-z_]+)=('.*?'(?!\w)|[\w.-]*\w)?/g;

/** @type {(text: string) => string} */
export const restated = (text) => text.replace(MENTION, (all, name, value) => (name && wording(name, value)) || all);

/** @type {(notes: string[]) => HTMLElement[]} */
export const noteItems = (notes) => notes.map((note) => element("li", {}, restated(note)));
