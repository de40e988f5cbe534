// Calls to the public API. Paths are relative, so the page works under any prefix.

import { byId } from "./dom.js";

const MEDIA_TYPES = {
  csv: "text/csv",
  txt: "text/csv",
  tsv: "text/tab-separated-values",
  json: "application/json",
  xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
  xls: "application/vnd.ms-excel",
  ods: "application/vnd.oasis.opendocument.spreadsheet",
  parquet: "application/vnd.apache.parquet",
};
const LISTED_CELLS = 5;

class Refusal extends Error {
  constructor({ status, detail, errors = [] }) {
    const cells = errors.slice(1, LISTED_CELLS).map((cell) => `Row ${cell.row}, ${cell.column}: ${cell.message}`);
    super([detail, ...cells].join("\n"));
    this.status = status;
  }
}

let asking = null;

/** Whether the person gave a key. Calls that are refused together share one question. */
function askForKey(reason) {
  asking ??= new Promise((resolve) => {
    const dialog = byId("key-dialog");
    byId("key-reason").textContent = reason;
    dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue) sessionStorage.setItem("wingspan-key", byId("key").value);
      byId("key").value = "";
      asking = null;
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return asking;
}

function contentType(file) {
  const type = MEDIA_TYPES[file.name.split(".").pop().toLowerCase()];
  if (!type) throw new Error(`${file.name} is not a kind of file that can be read. Save it as .xlsx or .csv.`);
  return type;
}

export async function call(method, path, { options = {}, file, json, accept, signal } = {}) {
  const query = new URLSearchParams();
  for (const [name, values] of Object.entries(options)) {
    for (const value of [values ?? []].flat()) query.append(name, value);
  }
  const key = sessionStorage.getItem("wingspan-key");
  const headers = { Accept: accept ?? "application/json" };
  if (key) headers.Authorization = `Bearer ${key}`;
  if (file || json) headers["Content-Type"] = file ? contentType(file) : MEDIA_TYPES.json;

  const body = file ?? JSON.stringify(json);
  const response = await fetch(`${path}?${query}`, { method, headers, body, signal }).catch(() => {
    throw new Error(`The server did not answer.${file ? " If the file has changed, pick it again." : ""}`);
  });
  if (response.ok) return response;

  const { status } = response;
  if (status === 401 || (status === 403 && key)) {
    const refused = status === 403 ? "That key may not make changes." : "That key is wrong.";
    const given = await askForKey(key ? refused : "Ask whoever runs it. The key is kept until this tab closes.");
    if (given) return call(...arguments);
  }
  throw new Refusal(await response.json().catch(() => ({ status, detail: `The server answered ${status}.` })));
}

export const fetchJson = async (...request) => (await call(...request)).json();

/** Trains, calling `onProgress({stage, fraction})` on the way, and gives the new version. */
export async function train(file, options, onProgress, signal) {
  const response = await call("POST", "train", { file, options, signal, accept: "text/event-stream" });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (pending + chunk.value).split("\n\n");
    pending = blocks.pop();
    for (const block of blocks) {
      const [, event, data] = block.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
      if (event === "progress") onProgress(JSON.parse(data));
      if (event === "version") return JSON.parse(data);
      if (event === "error") throw new Refusal(JSON.parse(data));
    }
  }
  throw new Error("The server stopped before the training ended.");
}
