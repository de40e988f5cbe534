// The form for a training: its file, its model's name, and what to do if that is taken.

import { Refusal, fetchJson } from "./api.js";
import { byId, confirmed, listed, present, setValue } from "./dom.js";
import { fileSlot } from "./files.js";
import { absentColumns, rolesFor, templateFor } from "./likely-roles.js";
import { optionField, showOptions } from "./options.js";
import { columnOptions } from "./roles.js";
import { NO_DRAFT, abandon, part, state, update } from "./state.js";

const FURTHER = [
  "comment",
  "basis",
  "regularization",
  "tolerance",
  "folds",
  "class_weight",
  "missing",
  "shape",
  "keep_specimens",
];

/** @type {(now: State) => ModelEntry | undefined} */
export const taken = ({ models, name }) => models?.find((model) => model.name === name);
/** @type {(now: State) => boolean} */
export const isAdding = (now) => Boolean(taken(now)) && now.intent === "add";

/**
 * Empty where the file's name has no Latin letter or digit, so that the person has to give one.
 * @type {(file: File) => string}
 */
function nameFrom(file) {
  const stem = file.name
    .replace(/(-\d+-specimens)?\.[^.]*$/, "")
    .normalize("NFKD")
    .toLowerCase();
  const words = stem.replace(/\p{M}/gu, "").match(/[a-z0-9]+(?:-[a-z0-9]+)*/g) ?? [];
  return words.join("_").slice(0, 64);
}

/** A refusal, a review and the ways on that they offer were about the form as it was. */
export function reconsider() {
  if (state.busy.training) return;
  abandon("training");
  update({ review: null, cancelled: false });
}

/**
 * The options as the form shows them. A table that takes a version's roles takes these choices of it too.
 * @type {(now: State) => Options}
 */
function furtherOptions(now) {
  const kept = isAdding(now) ? null : now.template?.options;
  return {
    class_weight: kept?.class_weight === "balanced" ? "balanced" : null,
    missing: kept?.missing === "skip" ? "skip" : null,
    ...now.fitOptions,
  };
}

/**
 * Versions that hold added rows which the live one lacks.
 * @type {(now: State) => VersionEntry[]}
 */
function laterAdditions(now) {
  const versions = now.model?.name === now.name ? now.model.versions : [];
  return versions.filter(({ version, parent }) => parent && version > (taken(now)?.live ?? 0));
}

/**
 * What the form asks of POST /train.
 * @type {(now: State) => Options}
 */
export function trainingOptions(now) {
  const { name, intent } = now;
  if (taken(now) && !intent)
    throw new Refusal({ detail: `There is a model ${name} already. Choose what to do with it.` });
  const options = { model: name, ...present(now.draft).options, ...furtherOptions(now) };
  if (!isAdding(now)) return { ...options, ...columnOptions(now) };
  // Only a number leaves out other additions, so it is sent only if the form has told of them.
  return { ...options, add_to: now.base ?? ((laterAdditions(now).length && taken(now)?.live) || "live") };
}

fileSlot("draft", {
  prompt: "Drop labelled specimens here: CSV, Excel, Parquet, JSON or TPS",
  inSight: ["header_row"],
  forget(isNewFile, file) {
    reconsider();
    if (!isNewFile || isAdding(state)) return {};
    const wasTyped = state.name && state.name !== (state.draft && nameFrom(state.draft.file));
    const name = wasTyped ? state.name : nameFrom(file);
    return name === state.name ? {} : { name, intent: null, base: null };
  },
  async use(draft, signal) {
    const table = await fetchJson("POST", "columns", { file: draft.file, options: draft.options, signal });
    const template = templateFor(table, state.template) ?? templateFor(table, state.version);
    const roles = rolesFor(table, template, state.chosenRoles);
    return { table, template, roles, draft: { ...draft, sheets: table.sheets } };
  },
});

/** @type {(changes: Changes) => void} */
function openTraining(changes) {
  if (!state.busy.training) {
    if (changes.name !== undefined) reconsider();
    update({ trainingOpen: true, ...changes });
  }
  byId("training-title").focus();
}

part(["models", "trainingOpen", "name", "intent", "draft", "table", "version", "failures"], (now) => {
  const { models, name, intent, table, failures } = now;
  byId("training").hidden = !now.trainingOpen && models?.length !== 0;
  byId("open-training").hidden = byId("close-training").hidden = !models?.length;
  byId("clear-training").hidden = !now.draft;
  byId("training-title").textContent = isAdding(now) ? `Add specimens to ${name}` : "Train from a file";
  byId("training-form").hidden = !table || Boolean(failures.draft);
  byId("columns").hidden = isAdding(now);
  const absent = isAdding(now) && table && now.version?.model === name ? absentColumns(table, now.version) : [];
  byId("absent").textContent = absent.length
    ? `This file seems to lack columns that ${name} needs: ${listed(absent)}.`
    : "";
  setValue(byId("model-name"), name);
  byId("intent").hidden = byId("intent").disabled = !taken(now);
  byId("taken").textContent = `There is a model ${name} already. What should this file do?`;
  for (const radio of byId("intent").querySelectorAll("input")) radio.checked = radio.value === intent;
});

part(["models", "model", "name", "intent", "base"], (now) => {
  const live = taken(now)?.live;
  const later = laterAdditions(now).map(
    ({ version, held_back: heldBack }) =>
      new Option(
        `Version ${version}, ${heldBack ? "held back" : "not live"}, with the rows added in it`,
        String(version),
      ),
  );
  const choices = [...(live ? [new Option(`Version ${live}, the live one`, String(live))] : []), ...later];
  if (now.base && !choices.some(({ value }) => value === String(now.base)))
    choices.push(new Option(`Version ${now.base}`, String(now.base)));
  byId("base").parentElement.hidden = !isAdding(now) || !choices.length;
  byId("base").replaceChildren(...choices);
  byId("base").value = String(now.base ?? live);
});

part(["fitOptions", "template", "intent"], (now) => showOptions(byId("further"), furtherOptions(now)));

/** @type {(name: string) => (value: Options[string]) => void} */
const setOption = (name) => (value) => update({ fitOptions: { ...state.fitOptions, [name]: value } });
byId("further").append(...FURTHER.map((name) => optionField(name, setOption(name))));
byId("training-controls").oninput = reconsider;
byId("open-training").onclick = () => openTraining(state.draft ? {} : { name: "", intent: null });
byId("add-specimens").onclick = () => openTraining({ name: present(state.model).name, intent: "add", base: null });
byId("close-training").onclick = () => {
  update({ trainingOpen: false });
  byId("open-training").focus();
};
byId("clear-training").onclick = async () => {
  if (!(await confirmed("Clear the form?", "Its file, roles and options are forgotten.", "Clear it"))) return;
  abandon("draft");
  reconsider();
  openTraining({ ...NO_DRAFT, ...(isAdding(state) ? { name: state.name, intent: "add" } : {}) });
};
byId("model-name").oninput = () => update({ name: byId("model-name").value, intent: null, base: null });
// On `input`, which comes first: any redrawing in between would put the old choice back.
for (const radio of byId("intent").querySelectorAll("input")) radio.oninput = () => update({ intent: radio.value });
byId("base").oninput = () => update({ base: Number(byId("base").value) });
