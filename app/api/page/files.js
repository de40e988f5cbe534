// A place to drop a file, with the options by which it is read.

import { Refusal, fetchJson } from "./api.js";
import { button, byId, element, paragraph, present } from "./dom.js";
import { checked } from "./limits.js";
import { optionField, setChoices, showOptions } from "./options.js";
import { attempt, part, state, update } from "./state.js";

const FOLDED = ["decimal", "na", "charset", "literal_labels", "literal_numbers"];

/**
 * `key` names the element, the file's entry in the state, and the attempt to `use` it.
 * `forget` gives the changes that clear the last result. Gives a function that uses the file again.
 * @type {(key: SlotName, settings: SlotSettings) => () => void}
 */
export function fileSlot(key, { prompt, inSight = [], folded = [], forget, use }) {
  /** @type {(slot: Slot, isNewFile?: boolean) => void} */
  function run(slot, isNewFile = false) {
    update({ [key]: slot, ...forget(isNewFile, slot.file) });
    attempt(key, async (signal) => {
      try {
        await checked(slot.options, signal);
        return await use(slot, signal);
      } catch (error) {
        const offers = error instanceof Refusal ? error.remedies.filter(({ option }) => option === "sheet") : [];
        if (offers.length && !slot.sheets.length) {
          const named = offers.flatMap(({ value }) => value ?? []);
          const sheets = named.length
            ? named
            : (await fetchJson("POST", "columns", { file: slot.file, signal })).sheets;
          update({ [key]: { ...slot, sheets } });
        }
        throw error;
      }
    });
  }

  /** @type {(name: string) => HTMLElement} */
  const field = (name) =>
    optionField(name, (value) => {
      const slot = present(state[key]);
      run({ ...slot, options: { ...slot.options, [name]: value } });
    });
  /** @type {(names: string[]) => HTMLElement} */
  const fields = (names) => element("div", { className: "fields" }, ...names.map(field));
  const fileName = paragraph("file-name");
  const details = element(
    "details",
    {},
    element("summary", {}, "How the file is read"),
    fields([...folded, ...FOLDED]),
  );
  const labelsPicker = element("input", { type: "file" });
  labelsPicker.onchange = () => {
    const [slot, labels] = [present(state[key]), labelsPicker.files?.[0]];
    if (labels) run({ ...slot, options: { ...slot.options, labels } });
    labelsPicker.value = "";
  };
  const addLabels = paragraph(
    "actions labels",
    button("Choose a table of labels", () => labelsPicker.click()),
    element("span", { className: "quiet" }, "It is joined to the wings by their ID or IMAGE."),
  );
  const reading = element("div", {}, fileName, addLabels, fields(["sheet", ...inSight]), details);
  const sheet = /** @type {HTMLSelectElement} */ (reading.querySelector("[name=sheet]"));
  byId(key).prepend(
    dropZone(prompt, (file) => run({ file, options: {}, sheets: [] }, true)),
    reading,
  );

  /** @type {Options | undefined} */
  let shownOptions;
  part([key], ({ [key]: slot }) => {
    reading.hidden = !slot;
    const labels = slot?.options.labels;
    fileName.textContent = `${slot?.file.name ?? ""}${labels instanceof File ? `, with ${labels.name}` : ""}`;
    addLabels.hidden = !/\.tps$/i.test(slot?.file.name ?? "");
    present(sheet.parentElement).hidden = !slot || slot.sheets.length < 2;
    setChoices(
      sheet,
      (slot?.sheets ?? []).map((name) => [name, name]),
    );
    sheet.value = String(slot?.options.sheet ?? "");
    // A reply changes the slot but not its options, and must not wipe what is being typed.
    if (slot?.options !== shownOptions) showOptions(reading, slot?.options ?? {});
    shownOptions = slot?.options;
  });
  part(["failures", "busy"], ({ failures, busy }) => {
    fileName.ariaBusy = String(Boolean(busy[key]));
    if (failures[key]?.error.remedies?.some(({ option }) => details.querySelector(`[name=${option}]`)))
      details.open = true;
  });
  return () => state[key] && run(state[key]);
}

/** @type {(prompt: string, receive: (file: File) => void) => HTMLElement} */
function dropZone(prompt, receive) {
  const input = element("input", { type: "file" });
  const zone = element("label", { className: "drop" }, element("span", {}, prompt), input);
  input.onchange = () => {
    if (input.files?.length) receive(input.files[0]);
    input.value = ""; // so that picking the same file again, once it is mended, is a change too
  };
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = ({ dataTransfer }) => {
    const file = dataTransfer?.files[0];
    zone.classList.remove("over");
    if (file && !input.matches(":disabled")) receive(file);
  };
  return zone;
}

// A file that misses its target must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
