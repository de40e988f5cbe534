// Asking the version on show about one specimen, or a whole file.

import { call, fetchJson } from "./api.js";
import { abandon, attempt, byId, element, onFile, shareBar, withUnit } from "./dom.js";
import { markSpecimen } from "./map.js";

const LEADING_CLASSES = 4;

let version, download;

const inputs = () => [...byId("measurements").querySelectorAll("input")];
const shown = () => ({ model: version.model, version: version.version });

export function showNaming(next) {
  version = next;
  const required = version.options.missing === "skip";
  const field = (feature) => element("label", {}, withUnit(feature), element("input", { type: "number", step: "any", required }));
  const picker = ({ name, values }) => {
    const choices = [new Option("Not known", ""), ...values.map((value) => new Option(value, value))];
    return element("label", {}, name, element("select", { required }, ...choices));
  };
  byId("measurements").replaceChildren(...version.features.map(field), ...version.categories.map(picker));
  for (const id of ["specimen-error", "batch-error"]) abandon(id);
  for (const id of ["answer", "batch-result"]) byId(id).replaceChildren();
  byId("batch-file").value = "";
  byId("batch-sheet-picker").hidden = true;
}

export function nameValues(values) {
  inputs().forEach((input, position) => (input.value = Number(values[position].toPrecision(5))));
  nameSpecimen();
}

function nameSpecimen() {
  attempt("specimen-error", async (signal) => {
    byId("answer").replaceChildren();
    const values = inputs().map((input) => input.valueAsNumber);
    const sample = Object.fromEntries(version.features.map(({ name }, position) => [name, values[position]]));
    byId("measurements").querySelectorAll("select").forEach(({ value }, position) => (sample[version.categories[position].name] = value));
    const { predictions } = await fetchJson("POST", "predict", { options: shown(), json: [sample], signal });
    const { label, probabilities, unfamiliar } = predictions[0];
    const leading = Object.entries(probabilities ?? {}).sort((a, b) => b[1] - a[1]).slice(0, LEADING_CLASSES);
    const warning = "This specimen is unlike any that the model learnt from, so do not trust the answer. Check the units.";
    byId("answer").replaceChildren(
      element("p", { className: "verdict" }, label),
      unfamiliar ? element("p", { className: "warning" }, element("strong", {}, "Unfamiliar. "), warning) : "",
      ...leading.map(([name, share]) => shareBar(name, share)),
    );
    if (values.every(Number.isFinite)) markSpecimen(values);
  });
}

function nameFile(file, sheet) {
  attempt("batch-error", async (signal) => {
    byId("batch-result").replaceChildren();
    try {
      const response = await call("POST", "predict", { options: { ...shown(), sheet }, file, signal, accept: "text/csv" });
      URL.revokeObjectURL(download);
      download = URL.createObjectURL(await response.blob());
    } catch (error) {
      if (error.status === 422 && !sheet && /\.(xlsx?|ods)$/i.test(file.name)) await offerSheets(file, signal);
      throw error;
    }
    const name = `${file.name.replace(/\.[^.]*$/, "")}-answers.csv`;
    const link = element("a", { href: download, download: name }, name);
    byId("batch-result").replaceChildren("Downloaded ", link);
    link.click();
  });
}

async function offerSheets(file, signal) {
  const { sheets } = await fetchJson("POST", "columns", { file, signal });
  byId("batch-sheet-picker").hidden = sheets.length < 2;
  byId("batch-sheet").replaceChildren(new Option("Pick one", ""), ...sheets.map((name) => new Option(name, name)));
  byId("batch-sheet").onchange = ({ target }) => target.value && nameFile(file, target.value);
}

byId("specimen").onsubmit = (event) => {
  event.preventDefault();
  nameSpecimen();
};
onFile(byId("batch-file"), (file) => {
  byId("batch-sheet-picker").hidden = true;
  nameFile(file);
});
