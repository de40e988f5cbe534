// Calls to the public API. Paths are relative, so the page works under any prefix.

import { present } from "./dom.js";
import { askForKey, keepKey, keptKey } from "./key.js";

/** Something that the server or the page will not do. Other errors may pass if they are tried again. */
export class Refusal extends Error {
  /** @param {Partial<Problem> & { detail: string }} problem */
  constructor({ status = 422, detail, http_advice: advice, remedies, errors, review }) {
    super(advice && detail.endsWith(advice) ? detail.slice(0, -advice.length).trim() : detail);
    this.status = status;
    this.remedies = remedies ?? [];
    this.cells = errors ?? [];
    this.review = review ?? null;
  }
}

/** @type {(method: Method, path: string, request: Call, key: string | null) => Promise<Response>} */
function send(method, path, { options = {}, file, json, accept = "application/json", signal }, key) {
  const [query, form] = [new URLSearchParams(), new FormData()];
  for (const [name, values] of Object.entries(options)) {
    if (values instanceof File) form.append(name, values);
    else for (const value of [values ?? []].flat()) query.append(name, String(value));
  }
  const headers = new Headers({ Accept: accept });
  if (key) headers.set("Authorization", `Bearer ${key}`);
  if (json) headers.set("Content-Type", "application/json");
  if (file) form.append("file", file);
  return fetch(`${path}?${query}`, { method, headers, body: file ? form : JSON.stringify(json), signal }).catch(() => {
    throw new Error(`The server did not answer.${file ? " If the file has changed, pick it again." : ""}`);
  });
}

/** @type {(method: Method, path: string, request?: Call) => Promise<Response>} */
export async function call(method, path, request = {}) {
  let kept = keptKey();
  let key = kept;
  let response = await send(method, path, request, key);
  while (response.status === 401 || (response.status === 403 && key)) {
    const refused = response.status === 403 ? "That key may only read. This needs the full key." : "That key is wrong.";
    const reason = key ? refused : "Ask whoever runs it. The key is kept until this tab closes.";
    // Another call may have been given a key meanwhile.
    key = keptKey() === kept ? await askForKey(reason) : keptKey();
    kept = keptKey();
    if (!key) throw new Error("This needs a key.");
    response = await send(method, path, request, key);
  }
  // Only now, so that a mistyped key never replaces a good one. One forgotten or replaced meanwhile stays so.
  if (key && keptKey() === kept) keepKey(key);
  if (response.ok) return response;
  const { status } = response;
  const problem = await response.json().catch(() => ({}));
  throw new Refusal({ detail: `The server answered ${status}.`, ...problem, status });
}

/** @type {<Path extends JsonPath>(method: Method, path: Path, request?: Call) => Promise<Reply<Path>>} */
export async function fetchJson(method, path, request = {}) {
  const reply = await (await call(method, path, request)).json();
  request.signal?.throwIfAborted(); // a body that has arrived whole may outlive an abort
  return reply;
}

/**
 * For what the page can do without.
 * @type {<T>(reply: Promise<T>) => Promise<T | null>}
 */
export const unlessRefused = (reply) =>
  reply.catch((error) => (error instanceof Refusal ? null : Promise.reject(error)));

/** @type {(which: { model: string, version: number | string }) => VersionPath} */
export const versionPath = ({ model, version }) =>
  /** @type {VersionPath} */ (`models/${encodeURIComponent(model)}/versions/${encodeURIComponent(version)}`);

/** @type {(file: File, options: Options, signal: AbortSignal) => Promise<Review>} */
export async function dryRun(file, options, signal) {
  const response = await call("POST", "train", { file, options: { ...options, dry_run: true }, signal });
  return (await response.json()).review;
}

/**
 * Trains, calling `onProgress` on the way, and gives the new version.
 * @type {(file: File, options: Options, onProgress: (now: Progress) => void, signal: AbortSignal) => Promise<Version>}
 */
export async function train(file, options, onProgress, signal) {
  const response = await call("POST", "train", { file, options, signal, accept: "text/event-stream" });
  const reader = present(response.body).pipeThrough(new TextDecoderStream()).getReader();
  const next = () => reader.read().catch(() => ({ done: true, value: undefined }));
  let pending = "";
  for (let chunk = await next(); !chunk.done; chunk = await next()) {
    signal.throwIfAborted();
    const blocks = (pending + chunk.value).split("\n\n");
    pending = present(blocks.pop());
    for (const block of blocks) {
      const [, event, data] = block.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
      if (event === "progress") onProgress(JSON.parse(data));
      if (event === "version") return JSON.parse(data);
      if (event === "error") throw new Refusal(JSON.parse(data));
    }
  }
  throw new Error("The server stopped before the training ended.");
}
