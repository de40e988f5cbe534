// Asking the version on show about one specimen.

import { Refusal, fetchJson, unlessRefused } from "./api.js";
import { byId, element, present, setValue, withUnit } from "./dom.js";
import { sourceChoice } from "./sources.js";
import { abandon, attempt, part, state, update } from "./state.js";

const NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;
const EITHER_WAY = /^[-+]?[1-9]\d{0,2},\d{3}$/;

/**
 * With a decimal point or comma, and null for an empty field. A plain decimal comma elsewhere settles 5,234.
 * @type {(text: string, name: string, all: string[]) => number | null}
 */
function numberIn(text, name, all) {
  const commaIsDecimal = all.some((other) => other.includes(",") && NUMBER.test(other) && !EITHER_WAY.test(other));
  const number = Number(text.replace(",", "."));
  if (!text) return null;
  if (EITHER_WAY.test(text) && !commaIsDecimal) {
    throw new Refusal({
      detail: `For ${name}, ${text} could be ${text.replace(",", "")} or ${number}. Type the one that you mean.`,
    });
  }
  if (!NUMBER.test(text) || !Number.isFinite(number))
    throw new Refusal({ detail: `For ${name}, type a number and nothing else.` });
  return number;
}

/**
 * `typed` has a text for each feature, then for each category.
 * @type {(typed: string[], tapped?: State["tapped"]) => void}
 */
export function nameSpecimen(typed, tapped = null) {
  update({ typed, tapped, answer: null });
  attempt("specimen", async (signal) => {
    const { model, version, features, categories, transform } = present(state.version);
    const texts = features.map((_, at) => typed[at].normalize("NFKC").trim().replace("−", "-"));
    const values = features.map((feature, at) => numberIn(texts[at], withUnit(feature), texts));
    if (values.every((value) => value === null)) throw new Refusal({ detail: "Type at least one measurement." });
    const cells = [...values, ...typed.slice(features.length)];
    const json = [Object.fromEntries([...features, ...categories].map(({ name }, at) => [name, cells[at]]))];
    // Whoever lacks a measurement leaves its field empty, so 9999 is a number here and no placeholder.
    const options = { model, version, literal_numbers: true };
    const [reply, alignment] = await Promise.all([
      fetchJson("POST", "predict", { options: { ...options, known_source: state.knownSource || null }, json, signal }),
      transform.shape ? unlessRefused(fetchJson("POST", "align", { options, json, signal })) : null,
    ]);
    const plotted = transform.shape ? (alignment?.wings[0]?.features ?? values.map(() => null)) : values;
    return { answer: { ...reply.predictions[0], notes: reply.notes ?? [], values: plotted, alignment } };
  });
}

part(["version"], ({ version }) => {
  const { features = [], categories = [] } = version ?? {};
  const required = version?.options.missing === "skip";
  /** @type {(feature: Feature) => HTMLElement} */
  const field = (feature) =>
    element("label", {}, withUnit(feature), element("input", { inputMode: "decimal", autocomplete: "off", required }));
  /** @type {(category: Category) => HTMLElement} */
  const picker = ({ name, values }) => {
    const choices = [new Option("Not known", ""), ...values.map((value) => new Option(value, value))];
    return element("label", {}, name, element("select", { required }, ...choices));
  };
  byId("measurements").replaceChildren(...features.map(field), ...categories.map(picker));
  byId("naming-hint").textContent = required ? "or click the plot" : "Leave out what you lack, or click the plot.";
  // Few will type dozens of coordinates, and the room is wanted for the wing.
  const isShape = Boolean(version?.transform.shape);
  byId("typing").open = !isShape;
  byId("typing-summary").hidden = byId("shape-hint").hidden = !isShape;
});

const controls = () => /** @type {Field[]} */ ([...byId("measurements").querySelectorAll("input, select")]);

part(["version", "typed"], ({ typed }) => {
  for (const [at, control] of controls().entries()) setValue(control, typed[at]);
});

sourceChoice(
  byId("specimen-source"),
  () => (state.answer || state.busy.specimen) && nameSpecimen(state.typed, state.tapped),
);
byId("measurements").oninput = () => {
  abandon("specimen");
  update({ typed: controls().map(({ value }) => value), tapped: null, answer: null });
};
byId("specimen").onsubmit = (event) => {
  event.preventDefault();
  nameSpecimen(state.typed);
};
