// Which model and version are on show. The address holds both, so it can be shared and reloaded.

import { Refusal, fetchJson, unlessRefused, versionPath } from "./api.js";
import { byId, present } from "./dom.js";
import { loadMap } from "./map.js";
import { NO_VERSION, abandon, attempt, part, state, update } from "./state.js";

const PAGE_SIZE = 20;
/** @type {Task[]} */
const ABOUT_A_VERSION = ["map", "specimen", "batch", "count", "trial", "export", "specimens", "versions", "promotion"];

/** @type {(model?: string, version?: number | string | null) => string} */
function address(model, version) {
  const choice = new URLSearchParams();
  if (model) choice.set("model", model);
  if (version) choice.set("version", String(version));
  return `#${choice}`;
}

/**
 * With no version, the live one.
 * @type {(model?: string, version?: number | null) => Promise<void>}
 */
export async function open(model, version) {
  const wanted = address(model, version);
  if (wanted !== location.hash) history.pushState(null, "", wanted);
  await load();
}

/** @type {(model?: string, version?: number | null) => Promise<void>} */
export async function openAndFocus(model, version) {
  const before = document.activeElement;
  await open(model, version);
  const now = document.activeElement;
  const hasMovedOn = now !== before && now !== document.body && now?.checkVisibility();
  if (!hasMovedOn) byId("version-title").focus();
}

/**
 * Opens a version once the server has made a change. Whoever went elsewhere meanwhile stays there.
 * @type {(change: Promise<Response>, model?: string, version?: number | null) => Promise<void>}
 */
export async function openAfter(change, model, version) {
  const before = location.hash;
  await change;
  if (location.hash === before) openAndFocus(model, version);
  else load();
}

/** @type {(signal: AbortSignal) => Promise<ModelEntry[]>} */
export async function listModels(signal) {
  const { models } = await fetchJson("GET", "models", { signal });
  update({ models });
  return models;
}

/** @type {(name: string, before: number | null, signal: AbortSignal) => Promise<Pick<Model, "versions" | "hasOlder">>} */
export async function listVersions(name, before, signal) {
  const options = { limit: PAGE_SIZE + 1, before };
  const { versions } = await fetchJson("GET", `models/${name}/versions`, { options, signal });
  return { versions: versions.slice(0, PAGE_SIZE), hasOlder: versions.length > PAGE_SIZE };
}

/** @type {(name: string, version: number, signal: AbortSignal) => Promise<VersionEntry[]>} */
export async function entryOf(name, version, signal) {
  const options = { limit: 1, before: version + 1 };
  const { versions } = await fetchJson("GET", `models/${name}/versions`, { options, signal });
  return versions.filter((entry) => entry.version === version);
}

/**
 * The newest, and the live one and the one on show however old they are.
 * @type {(model: Model) => VersionEntry[]}
 */
export function entriesOf({ versions, pinned }) {
  return [...versions, ...pinned.filter(({ version }) => version < present(versions.at(-1)).version)];
}

/** @type {(name: string, signal: AbortSignal) => Promise<number[]>} */
async function wentLive(name, signal) {
  const live = await unlessRefused(fetchJson("GET", `models/${name}/live`, { signal }));
  return live?.history.map(({ version }) => version) ?? [];
}

export function load() {
  return attempt("page", async (signal) => {
    abandon(...ABOUT_A_VERSION);
    if (!state.busy.corrections) abandon("corrections"); // its failure goes, but a training runs on
    update({ model: null, ...NO_VERSION });
    const choice = new URLSearchParams(location.hash.slice(1));
    const models = await listModels(signal);
    /** @type {(name: string) => ModelEntry | undefined} */
    const named = (name) => models.find((model) => model.name === name);
    const asked = choice.get("model");
    if (asked && !named(asked))
      throw new Refusal({ detail: `There is no model '${asked}' here. It may have been deleted.` });
    if (!models.length) return;

    const { name, live } = named(asked ?? "insects") ?? models[0];
    const [newest, everLive] = await Promise.all([
      listVersions(name, null, signal),
      live ? wentLive(name, signal) : [],
    ]);
    const number = choice.get("version") ?? live ?? newest.versions[0]?.version;
    const oldest = newest.hasOlder ? present(newest.versions.at(-1)).version : 0;
    const older = [...new Set([Number(number), live ?? 0])].filter((each) => each > 0 && each < oldest);
    const pinned = await Promise.all(older.sort((a, b) => b - a).map((each) => entryOf(name, each, signal)));
    const model = { name, live, ...newest, pinned: pinned.flat(), everLive };
    update({ model });
    if (!number) throw new Refusal({ detail: `Model '${name}' has no version left.` });
    const version = await fetchJson("GET", versionPath({ model: name, version: number }), { signal });
    const [loss, parent] = await Promise.all([
      fetchJson("GET", "loss", { options: { model: name, version: number }, signal }),
      parentOf(version, model, signal),
    ]);
    history.replaceState(null, "", address(name, number));
    const other = [live, version.parent, ...model.versions.map((each) => each.version)].find(
      (each) => each !== version.version && entriesOf(model).some((listed) => listed.version === each),
    );
    const typed = [...version.features, ...version.categories].map(() => "");
    update({ version, history: loss.history, parent, typed, rivals: [other ?? null, version.version] });
    loadMap(version.features.length > 2 ? null : [...version.features.keys()]);
  });
}

/** @type {(version: Version, model: Model, signal: AbortSignal) => Promise<Version | null>} */
async function parentOf({ model, parent }, { versions, hasOlder }, signal) {
  if (!parent || !(hasOlder || versions.some(({ version }) => version === parent))) return null;
  return unlessRefused(fetchJson("GET", versionPath({ model, version: parent }), { signal })); // it may be gone
}

part(["models", "model"], ({ models, model }) => {
  const picker = byId("model");
  byId("welcome").hidden = models?.length !== 0;
  picker.parentElement.hidden = !models?.length;
  const prompt = model ? [] : [new Option("Pick one", "")];
  picker.replaceChildren(...prompt, ...(models ?? []).map(({ name }) => new Option(name, name)));
  // While it loads, the picker keeps the choice, or arrow keys would start again from the top.
  picker.value = model?.name ?? new URLSearchParams(location.hash.slice(1)).get("model") ?? "";
  if (picker.selectedIndex < 0) picker.selectedIndex = 0;
});

byId("model").onchange = () => {
  // A form that adds to one model must not stay open above another.
  if (state.intent && !state.busy.training) {
    abandon("training");
    update({ trainingOpen: false, name: "", intent: null, base: null, review: null });
  }
  if (byId("model").value) open(byId("model").value);
};
addEventListener("popstate", load);
