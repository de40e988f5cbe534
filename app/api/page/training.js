// Training from a file: pick it, pick its columns, and watch the progress.

import { call, fetchJson, train } from "./api.js";
import { abandon, attempt, byId, counted, element, onFile } from "./dom.js";

const CONFLICT =
  "The live version of this model takes other measurements or units, or knows classes that this file lacks. " +
  "Give this one another model name, or replace the live version.";

let file;

/** `onTrained` is called with each new version. */
export function setUpTraining(onTrained) {
  onFile(byId("training-file"), (picked) => {
    file = picked;
    const stem = file.name.replace(/\.[^.]*$/, "").normalize("NFKD").toLowerCase();
    byId("model-name").value = stem.replace(/\p{M}/gu, "").match(/[a-z0-9]+/g)?.join("_").slice(0, 64) ?? "insects";
    byId("training-form").hidden = true;
    listColumns();
  });
  byId("sheet").onchange = () => listColumns(byId("sheet").value);
  byId("cancel").onclick = () => abandon("training-error");

  byId("training-form").onsubmit = (event) => {
    event.preventDefault();
    attempt("training-error", async (signal) => {
      const features = [...byId("features").querySelectorAll(":checked")].map((box) => box.value);
      if (!features.length) throw new Error("Tick at least one measurement column.");
      const options = {
        model: byId("model-name").value,
        label: byId("label").value,
        features,
        sheet: byId("sheet").value || null,
        class_weight: byId("balanced").checked ? "balanced" : null,
        promote: event.submitter === byId("replace") || null,
      };
      onTrained(await withProgress(file, options, signal));
    });
  };

  byId("use-demo").onclick = () =>
    attempt("demo-error", async (signal) => {
      const demo = new File([await (await call("GET", "static/demo.csv")).blob()], "demo.csv");
      onTrained(await withProgress(demo, {}, signal));
    });
}

function listColumns(sheet) {
  abandon("training-error");
  attempt("file-error", async (signal) => {
    for (const id of ["label", "features"]) byId(id).replaceChildren();
    const table = await fetchJson("POST", "columns", { file, options: { sheet }, signal });
    byId("file-summary").textContent = `${file.name} has ${counted(table.rows)} rows.`;
    byId("sheet-picker").hidden = table.sheets.length < 2;
    byId("sheet").replaceChildren(...table.sheets.map((name) => new Option(name, name, false, name === table.sheet)));

    const labels = table.columns.map(({ name, distinct }) => new Option(`${name} (${counted(distinct)} kinds)`, name));
    byId("label").replaceChildren(new Option("Pick one", ""), ...labels);
    const likely = (pattern) => table.columns.find(({ name }) => pattern.test(name.trim()))?.name;
    byId("label").value = likely(/^label$/i) ?? likely(/^species$/i) ?? "";

    // A column with one mistyped cell is still offered: training then names the cell.
    const measured = table.columns.filter(({ numeric, examples }) => numeric || examples.some((text) => /^-?[\d.,]+$/.test(text)));
    byId("features").replaceChildren(...measured.map((column) => choice(column, measured.length <= 2)));
    if (!measured.length) byId("features").append("No column here holds numbers.");
    byId("replace").hidden = true;
    byId("training-form").hidden = false;
  });
}

function choice({ name, examples }, checked) {
  const text = element("span", {}, name, element("small", { className: "quiet" }, examples.join(" · ")));
  return element("label", { className: "choice" }, element("input", { type: "checkbox", value: name, checked }), text);
}

async function withProgress(source, options, signal) {
  const show = ({ stage, fraction }) => {
    byId("stage").textContent = `${stage[0].toUpperCase()}${stage.slice(1)}…`;
    byId("fraction").value = fraction;
  };
  const setBusy = (busy) => {
    byId("progress").hidden = byId("cancel").hidden = !busy;
    byId("train").disabled = byId("use-demo").disabled = busy;
  };
  show({ stage: "sending", fraction: 0 });
  byId("replace").hidden = true;
  setBusy(true);
  try {
    return await train(source, options, show, signal);
  } catch (error) {
    byId("replace").hidden = error.status !== 409;
    throw error.status === 409 ? new Error(CONFLICT) : error;
  } finally {
    setBusy(false);
  }
}
