// Asking the version on show about one specimen.

import { Refusal, fetchJson } from "./api.js";
import { bringIntoView, byId, element, listed, paragraph, present, setValue, shareBar, withUnit } from "./dom.js";
import { noteItems } from "./options.js";
import { abandon, attempt, part, state, update } from "./state.js";

const LEADING_CLASSES = 4;
const NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;
const EITHER_WAY = /^[-+]?[1-9]\d{0,2},\d{3}$/;

/**
 * With a decimal point or comma. Null for an empty field.
 * @type {(typed: string, name: string) => number | null}
 */
function numberIn(typed, name) {
  const text = typed.normalize("NFKC").trim().replace("−", "-");
  const number = Number(text.replace(",", "."));
  if (!text) return null;
  if (EITHER_WAY.test(text)) {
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
 * @type {(typed: string[]) => void}
 */
export function nameSpecimen(typed) {
  update({ typed, answer: null });
  attempt("specimen", async (signal) => {
    const { model, version, features, categories } = present(state.version);
    const values = features.map((feature, at) => numberIn(typed[at], withUnit(feature)));
    if (values.every((value) => value === null)) throw new Refusal({ detail: "Type at least one measurement." });
    const cells = [...values, ...typed.slice(features.length)];
    const sample = Object.fromEntries([...features, ...categories].map(({ name }, at) => [name, cells[at]]));
    const reply = await fetchJson("POST", "predict", { options: { model, version }, json: [sample], signal });
    return { answer: { ...reply.predictions[0], notes: reply.notes ?? [], values } };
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
});

const controls = () => /** @type {Field[]} */ ([...byId("measurements").querySelectorAll("input, select")]);

part(["version", "typed"], ({ typed }) => {
  for (const [at, control] of controls().entries()) setValue(control, typed[at]);
});

/** @type {(answer: Answer) => HTMLElement[]} */
function candidates({ label, scores, probabilities, unfamiliar, error }) {
  if (label === null || !scores) return [paragraph("warning", error ?? "It got no answer.")];
  const leading = Object.keys(scores)
    .sort((a, b) => scores[b] - scores[a])
    .slice(0, LEADING_CLASSES);
  if (unfamiliar) {
    const why = `It is unlike any specimen that the model learnt from, so the nearest class, ${label}, is only a guess. Check the units.`;
    return [paragraph("verdict", "Unfamiliar"), paragraph("warning", why)];
  }
  if (!probabilities) return [paragraph("verdict", label), paragraph("", `Next: ${listed(leading.slice(1))}.`)];
  return [paragraph("verdict", label), ...leading.map((name) => shareBar(name, probabilities[name]))];
}

part(["answer"], ({ answer }) => {
  if (!answer) return byId("answer").replaceChildren();
  const filled = answer.filled ? paragraph("quiet", `Estimated from the rest: ${listed(answer.filled)}.`) : "";
  byId("answer").replaceChildren(
    ...candidates(answer),
    filled,
    element("ul", { className: "notes" }, ...noteItems(answer.notes)),
  );
  bringIntoView(byId("answer"));
});

byId("measurements").oninput = () => {
  abandon("specimen");
  update({ typed: controls().map(({ value }) => value), answer: null });
};
byId("specimen").onsubmit = (event) => {
  event.preventDefault();
  nameSpecimen(state.typed);
};
