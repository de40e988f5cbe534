// Training a model on a file, or adding a file to one.

import { Refusal, call, fetchJson, train } from "./api.js";
import { button, byId, listed, present, setValue } from "./dom.js";
import { fileSlot } from "./files.js";
import { optionField, showOptions } from "./options.js";
import { listModels, openAndFocus } from "./place.js";
import { absentColumns, columnOptions, likelyRoles } from "./roles.js";
import { NO_DRAFT, abandon, attempt, part, state, update } from "./state.js";

const FURTHER = [
  "comment",
  "basis",
  "regularization",
  "tolerance",
  "folds",
  "class_weight",
  "missing",
  "keep_specimens",
];

const MEANT_BY_REPLACING = ["other_columns", "lacks_classes", "fewer_specimens"];

/** The last training again, past its review. */
let goOnAnyway = () => {};

/** @type {(now: State) => ModelEntry | undefined} */
const taken = ({ models, name }) => models?.find((model) => model.name === name);
/** @type {(now: State) => boolean} */
const isAdding = (now) => Boolean(taken(now)) && now.intent === "add";

/**
 * Empty where the file's name has no Latin letter or digit, so that the person has to give one.
 * @type {(file: File) => string}
 */
function nameFrom(file) {
  const stem = file.name
    .replace(/(-\d+-specimens)?\.[^.]*$/, "")
    .normalize("NFKD")
    .toLowerCase();
  return (
    stem
      .replace(/\p{M}/gu, "")
      .match(/[a-z0-9]+(?:-[a-z0-9]+)*/g)
      ?.join("_")
      .slice(0, 64) ?? ""
  );
}

/**
 * A table that takes the roles of the version on show, as its download does, takes these choices too.
 * @type {(table: Table) => Options}
 */
function keptOptions(table) {
  const { version } = state;
  if (!version || version.synthetic || absentColumns(table, version).length) return {};
  const { class_weight: weight, missing } = version.options;
  return { class_weight: weight === "balanced" ? weight : null, missing: missing === "skip" ? missing : null };
}

fileSlot("draft", {
  prompt: "Drop labelled specimens here: CSV, Excel, Parquet, JSON or TPS",
  inSight: ["header_row"],
  forget(isNewFile, file) {
    abandon("training");
    if (!isNewFile) return {};
    if (isAdding(state)) return {};
    const wasTyped = state.name && state.name !== (state.draft && nameFrom(state.draft.file));
    return { name: wasTyped ? state.name : nameFrom(file), intent: null };
  },
  async use(draft, signal) {
    const table = await fetchJson("POST", "columns", { file: draft.file, options: draft.options, signal });
    /** @type {(each: Table | null) => string} */
    const names = (each) => String(each?.columns.map(({ name }) => name));
    const isSame = names(table) === names(state.table);
    const roles = isSame ? state.roles : likelyRoles(table, state.version);
    const fitOptions = isSame || isAdding(state) ? state.fitOptions : { ...keptOptions(table), ...state.fitOptions };
    return { table, roles, fitOptions, draft: { ...draft, sheets: table.sheets } };
  },
});

/** @type {(describe: (signal: AbortSignal) => Promise<[File, Options]>) => void} */
function start(describe) {
  if (state.busy.training) return;
  attempt("training", async (signal) => {
    // With no model the form is in sight unopened, and would vanish if one appeared meanwhile.
    update({ trainingOpen: true, progress: { stage: "sending", fraction: 0 } });
    const [file, options] = await describe(signal);
    const version = await train(file, options, (progress) => update({ progress }), signal);
    update({ trainingOpen: false, ...NO_DRAFT });
    openAndFocus(version.model, version.version);
  });
}

/**
 * Replacing is meant to change the columns and the size, but no slip in the rows is meant.
 * @type {(file: File, options: Options, signal: AbortSignal) => Promise<void>}
 */
async function refuseSlips(file, options, signal) {
  const response = await call("POST", "train", { file, options: { ...options, dry_run: true }, signal });
  /** @type {{ review: Review }} */
  const { review } = await response.json();
  const slip = review.findings.find(({ kind, stops }) => stops && !MEANT_BY_REPLACING.includes(kind));
  if (slip) throw new Refusal({ detail: slip.detail, status: 409, review });
}

function trainDraft(addTo = "live", anyway = false) {
  start(async (signal) => {
    await listModels(signal); // the name may have been taken since the page was drawn
    const { table, roles, name, intent, fitOptions } = state;
    const draft = present(state.draft);
    /** @type {(detail: string) => Promise<never>} */
    const refuse = (detail) => Promise.reject(new Refusal({ detail }));
    const options = { model: name, ...draft.options, ...fitOptions };
    if (taken(state) && !intent) return refuse(`There is a model ${name} already. Choose what to do with it.`);
    if (isAdding(state)) return [draft.file, { ...options, add_to: addTo, promote: anyway || null }];
    const columns = columnOptions(present(table), roles);
    if (!columns.label.length) return refuse("Give the role “Label” to the column that names each specimen's kind.");
    if (!columns.features.length) return refuse("Give the role “Measurement” to at least one column.");
    const promote = taken(state) ? intent === "replace" : null;
    if (promote && !anyway) await refuseSlips(draft.file, { ...options, ...columns, promote }, signal);
    return [draft.file, { ...options, ...columns, promote }];
  });
  goOnAnyway = () => trainDraft(addTo, true);
}

/**
 * A refusal, and the ways out that it offers, were about the choice before.
 * @type {(changes: Changes) => void}
 */
function choose(changes) {
  update(changes);
  abandon("training");
}

/** @type {(changes: Changes) => void} */
function openTraining(changes) {
  if (!state.busy.training) {
    abandon("draft", "training");
    update({ trainingOpen: true, ...NO_DRAFT, ...changes });
  }
  byId("training-title").focus();
}

part(["models", "trainingOpen", "name", "intent", "table", "version", "busy", "failures"], (now) => {
  const { models, name, intent, table, busy, failures } = now;
  const existing = taken(now);
  byId("training").hidden = !now.trainingOpen && models?.length !== 0;
  byId("open-training").hidden = byId("close-training").hidden = !models?.length;
  byId("training-title").textContent = isAdding(now) ? `Add specimens to ${name}` : "Train from a file";
  byId("training-form").hidden = !table || Boolean(failures.draft);
  byId("columns").hidden = isAdding(now);
  const absent = isAdding(now) && table && now.version?.model === name ? absentColumns(table, now.version) : [];
  byId("absent").textContent = absent.length
    ? `This file seems to lack columns that ${name} needs: ${listed(absent)}.`
    : "";
  setValue(byId("model-name"), name);
  byId("intent").hidden = byId("intent").disabled = !existing;
  byId("taken").textContent = `There is a model ${name} already. What should this file do?`;
  for (const radio of byId("intent").querySelectorAll("input")) radio.checked = radio.value === intent;
  byId("train").textContent = isAdding(now) ? "Add and train" : "Train";
  byId("train").disabled = Boolean(busy.draft);
  byId("training-controls").disabled =
    byId("use-demo").disabled =
    byId("close-training").disabled =
      Boolean(busy.training);
  const parents = (failures.training?.error.remedies ?? []).filter(
    ({ option, value }) => option === "add_to" && value !== "live",
  );
  byId("parents").replaceChildren(
    ...parents.map(({ value }) => button(`Add to version ${value}`, () => trainDraft(present(value)))),
    failures.training?.error.review ? button("Go on anyway", goOnAnyway) : "",
  );
});

part(["fitOptions"], ({ fitOptions }) => showOptions(byId("further"), fitOptions));

part(["progress", "busy"], ({ progress, busy }) => {
  const box = byId("progress");
  const appears = box.hidden && busy.training;
  if (!busy.training && box.contains(document.activeElement)) byId("training-title").focus({ preventScroll: true });
  box.hidden = !busy.training;
  if (appears) box.focus(); // the button that had the focus is disabled now
  if (!progress) return;
  byId("stage").textContent = `${progress.stage[0].toUpperCase()}${progress.stage.slice(1)}…`;
  byId("fraction").value = progress.fraction;
});

/** @type {(name: string) => (value: Options[string]) => void} */
const setOption = (name) => (value) => update({ fitOptions: { ...state.fitOptions, [name]: value } });
byId("further").append(...FURTHER.map((name) => optionField(name, setOption(name))));
byId("open-training").onclick = () => openTraining({});
byId("add-specimens").onclick = () => openTraining({ name: present(state.model).name, intent: "add" });
byId("close-training").onclick = () => {
  update({ trainingOpen: false });
  byId("open-training").focus();
};
byId("model-name").oninput = () => choose({ name: byId("model-name").value, intent: null });
for (const radio of byId("intent").querySelectorAll("input")) radio.onchange = () => choose({ intent: radio.value });
byId("training-form").onsubmit = (event) => {
  event.preventDefault();
  trainDraft();
};
// The second click of a double click may land here, once the page has scrolled.
byId("cancel").onclick = ({ detail: clicks }) => clicks < 2 && abandon("training");
byId("use-demo").onclick = () =>
  start(async () => [new File([await (await call("GET", "static/demo.csv")).blob()], "demo.csv"), {}]);
addEventListener("beforeunload", (event) => state.busy.training && event.preventDefault());
