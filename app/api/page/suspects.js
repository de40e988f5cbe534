// The rows that may be misidentified, and correcting or withdrawing them in a new version.

import { Refusal, train } from "./api.js";
import { byId, confirmed, element, percent, present, some } from "./dom.js";
import { restated } from "./options.js";
import { listModels, load, openAndFocus } from "./place.js";
import { abandon, attempt, part, state, update } from "./state.js";
import { fillTable } from "./tables.js";

const WITHDRAWN = ""; // as a label, it withdraws its specimen

/** @type {(version: Version, suspect: Suspect) => HTMLElement} */
function decision({ classes }, { specimen_row: row, label, likelier }) {
  const others = classes.filter((name) => name !== label && name !== likelier);
  const picker = element(
    "select",
    { ariaLabel: `What to do with row ${row}` },
    new Option("Keep its label", label),
    new Option(`Change to ${likelier}`, likelier),
    new Option("Withdraw it", WITHDRAWN),
    ...others.map((name) => new Option(`Change to ${name}`, name)),
  );
  picker.onchange = () => {
    const corrections = new Map(state.corrections).set(present(row), picker.value);
    if (picker.value === label) corrections.delete(present(row));
    picker.classList.toggle("changed", picker.value !== label);
    abandon("corrections");
    update({ corrections });
  };
  return picker;
}

/** @type {(version: Version) => string} */
function caption({ suspects, evaluation, data }) {
  if (!evaluation) return "This version was not cross-validated, so none is known.";
  if (!data.kept && !suspects.length) return "This version kept no specimens.";
  if (!suspects.length) return "No specimen stands out as misidentified.";
  const how = data.kept
    ? "Your changes are saved together, as one new version."
    : "Mend your file, and train on it again.";
  return `The model would name these otherwise, the surest first. Look at each specimen before you change it. ${how}`;
}

part(["version"], ({ version }) => {
  if (!version) return;
  const { suspects, id, parent, data } = version;
  /** @type {(TableColumn<Suspect> & { wanted?: boolean })[]} */
  const possible = [
    { title: "Row in your file", kind: "number", wanted: !parent, of: (each) => String(each.row) },
    { title: "Row in the download", kind: "number", wanted: data.kept, of: (each) => String(each.specimen_row ?? "–") },
    { title: id ?? "", wanted: Boolean(id), of: (each) => each.id ?? "" },
    { title: "Labelled", of: (each) => each.label },
    { title: "Looks like", of: (each) => each.likelier },
    { title: "How likely", kind: "number", of: (each) => percent(each.probability) },
    { title: "", wanted: data.kept, of: (each) => (each.specimen_row ? decision(version, each) : "") },
  ];
  fillTable(
    byId("suspects"),
    possible.filter(({ wanted = true }) => wanted),
    suspects,
  );
  byId("suspects").parentElement.hidden = !suspects.length;
  byId("suspects-caption").textContent = caption(version);
});

part(["corrections", "busy"], ({ corrections, busy }) => {
  const save = byId("save-corrections");
  save.hidden = !corrections.size;
  save.textContent = `Save ${some(corrections.size, "change")} as a new version`;
  byId("suspect-controls").disabled = Boolean(busy.corrections);
  byId("correcting").textContent = busy.corrections ? "Training the new version…" : "";
});

/**
 * An empty cell of a correction changes nothing. An absent column would be noted, as a likely slip.
 * @type {(version: Version, corrections: Map<number, string>) => File}
 */
function asFile({ features, categories, group, id, label }, corrections) {
  const names = [...[...features, ...categories].map(({ name }) => name), group];
  // A column of ids would name the specimens in place of their rows.
  const empty = Object.fromEntries(names.filter((name) => name && name !== id).map((name) => [name, null]));
  const rows = [...corrections].map(([row, name]) => ({ ...empty, specimen_row: row, [label]: name }));
  return new File([JSON.stringify(rows)], "corrections.json");
}

/** @type {(shown: Version, corrections: Map<number, string>, signal: AbortSignal) => Promise<Version | null>} */
async function corrected(shown, corrections, signal) {
  const { model, version, parent, held_back: heldBack } = shown;
  const file = asFile(shown, corrections);
  const live = (await listModels(signal)).find(({ name }) => name === model)?.live;
  // A correction of an older version must not displace the live one, and with it the rows added since.
  const mayGoLive = version === live || (Boolean(heldBack) && parent === live);
  const options = { model, add_to: version, comment: `${some(corrections.size, "suspect")} corrected or withdrawn` };
  try {
    return await train(file, { ...options, promote: mayGoLive ? null : false }, () => {}, signal);
  } catch (error) {
    if (!(error instanceof Refusal && error.review)) throw error;
    const doubts = error.review.findings.map(({ detail }) => restated(detail)).join(" ");
    const goesOn = await confirmed("Save these changes all the same?", doubts, "Go on anyway");
    return goesOn ? train(file, { ...options, promote: true }, () => {}, signal) : null;
  }
}

byId("save-corrections").onclick = () => {
  const [version, { corrections }, before] = [present(state.version), state, location.hash];
  attempt("corrections", async (signal) => {
    const made = await corrected(version, corrections, signal);
    if (!made) return;
    if (location.hash === before) openAndFocus(made.model, made.version);
    else load();
  });
};
