// A place to drop a file, with the options by which it is read.

import { fetchJson } from "./api.js";
import { byId, element, paragraph } from "./dom.js";
import { optionField, setChoices, showOptions } from "./options.js";
import { attempt, part, state, update } from "./state.js";

const FOLDED = ["decimal", "na", "charset", "literal_labels", "literal_numbers"];

/**
 * `key` names the element, the file's entry in the state, and the attempt to `use({file, options}, signal)` it.
 * `forget(isNewFile)` gives the changes that clear the last result. Gives a function that uses the file again.
 */
export function fileSlot(key, { prompt, inSight = [], folded = [], forget, use }) {
  function run(slot, isNewFile = false) {
    update({ [key]: slot, ...forget(isNewFile, slot.file) });
    attempt(key, async (signal) => {
      try {
        return await use(slot, signal);
      } catch (error) {
        if (!slot.sheets.length && error.remedies?.some(({ option }) => option === "sheet")) {
          const { sheets } = await fetchJson("POST", "columns", { file: slot.file, signal });
          update({ [key]: { ...slot, sheets } });
        }
        throw error;
      }
    });
  }

  const field = (name) =>
    optionField(name, (value) => run({ ...state[key], options: { ...state[key].options, [name]: value } }));
  const fields = (names) => element("div", { className: "fields" }, ...names.map(field));
  const fileName = paragraph("file-name");
  const details = element(
    "details",
    {},
    element("summary", {}, "How the file is read"),
    fields([...folded, ...FOLDED]),
  );
  const reading = element("div", {}, fileName, fields(["sheet", ...inSight]), details);
  const sheet = reading.querySelector("[name=sheet]");
  byId(key).prepend(
    dropZone(prompt, (file) => run({ file, options: {}, sheets: [] }, true)),
    reading,
  );

  let shownOptions;
  part([key], ({ [key]: slot }) => {
    reading.hidden = !slot;
    fileName.textContent = slot?.file.name ?? "";
    sheet.parentElement.hidden = !(slot?.sheets.length > 1);
    setChoices(
      sheet,
      (slot?.sheets ?? []).map((name) => [name, name]),
    );
    sheet.value = slot?.options.sheet ?? "";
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

function dropZone(prompt, receive) {
  const input = element("input", { type: "file" });
  const zone = element("label", { className: "drop" }, element("span", {}, prompt), input);
  input.onchange = () => {
    if (input.files.length) receive(input.files[0]);
    input.value = ""; // so that picking the same file again, once it is mended, is a change too
  };
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = ({ dataTransfer: { files } }) => {
    zone.classList.remove("over");
    if (files.length && !input.matches(":disabled")) receive(files[0]);
  };
  return zone;
}

// A file that misses its target must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
