// The table of a model's versions: showing, promoting and deleting them.

import { call, fetchJson, versionPath } from "./api.js";
import { badge, button, byId, confirmed, counted, element, listed, percent, present, some, withUnit } from "./dom.js";
import { entriesOf, entryOf, listVersions, openAfter, openAndFocus } from "./place.js";
import { attempt, part, state } from "./state.js";
import { fillTable } from "./tables.js";

/** @type {(entry: VersionEntry) => string[]} */
const inputsOf = (entry) => [...entry.features.map(withUnit), ...entry.categories];

/**
 * Its failure is shown under the name `task`.
 * @type {(which: { model: string, version: number }, task: Task) => void}
 */
export function promote({ model, version }, task) {
  attempt(task, async (signal) => {
    // Asked anew, since another may have gone live since the page was drawn.
    const { models } = await fetchJson("GET", "models", { signal });
    const live = models.find(({ name }) => name === model)?.live;
    const [[now], [next]] = live
      ? await Promise.all([live, version].map((each) => entryOf(model, each, signal)))
      : [[], []];
    const breaks = now && next && String([now.label, ...inputsOf(now)]) !== String([next.label, ...inputsOf(next)]);
    /** @type {(each: VersionEntry) => string} */
    const role = (each) => `names “${each.label ?? "a class"}” from ${listed(inputsOf(each))}`;
    const doubts = [
      next?.serious_findings && `The review of its file had ${some(next.serious_findings, "serious finding")}.`,
      breaks &&
        `The live version ${role(now)}. Version ${version} ${role(next)}. Programs and files that suit one may not suit the other.`,
    ].filter(Boolean);
    if (doubts.length && !(await confirmed(`Make version ${version} live?`, doubts.join(" "), "Make it live"))) return;
    await openAfter(call("PUT", `models/${model}/live`, { json: { version } }), model, version);
  });
}

/** @type {(model: string, version: number, task: Task) => void} */
function remove(model, version, task) {
  attempt(task, () => {
    const shown = state.version?.model === model ? state.version.version : null;
    return openAfter(call("DELETE", versionPath({ model, version })), model, shown === version ? null : shown);
  });
}

/** @type {(model: string, version: number) => Promise<void>} */
async function deleteVersion(model, version) {
  const consequence = "Its specimens are deleted with it. This cannot be undone.";
  if (await confirmed(`Delete version ${version} of ${model}?`, consequence, "Delete the version"))
    remove(model, version, "versions");
}

/** @type {(heldBack: Version) => Promise<void>} */
export async function discard({ model, version }) {
  const consequence = "It is deleted, with the rows that came with it. The live version stays as it is.";
  if (await confirmed(`Discard version ${version} of ${model}?`, consequence, "Discard the version"))
    remove(model, version, "promotion");
}

async function deleteModel() {
  const { name } = present(state.model);
  const consequence =
    "All its versions and specimens are deleted, and programs that use it get no answer. This cannot be undone.";
  if (!(await confirmed(`Delete the model ${name}?`, consequence, "Delete the model"))) return;
  attempt("versions", () => openAfter(call("DELETE", `models/${name}`)));
}

/** @type {(entry: VersionEntry) => Content} */
function remarks({ serious_findings: serious, held_back: heldBack, parent, comment }) {
  const text = [heldBack && "Held back", parent && `Added to ${parent}`, comment].filter(Boolean).join(" · ");
  if (!serious) return text;
  const warning = element("strong", { className: "grave" }, `${some(serious, "serious finding")} in its review`);
  return element("span", {}, warning, text && ` · ${text}`);
}

/** @type {(model: Model) => TableColumn<VersionEntry>[]} */
function columnsFor({ name, live, everLive }) {
  /** @type {(entry: VersionEntry) => HTMLElement} */
  function makeLive({ version }) {
    const goesBack = version < (live ?? 0) && everLive.includes(version);
    const text = goesBack ? `Roll back to ${version}` : `Promote ${version}`;
    return button(text, () => promote({ model: name, version }, "versions"));
  }
  /** @type {(entry: VersionEntry) => string} */
  const trained = (entry) => new Date(entry.created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return [
    {
      title: "Version",
      kind: "act",
      of: ({ version }) => button(`Show ${version}`, () => openAndFocus(name, version)),
    },
    {
      title: "Live",
      kind: "act",
      of: (entry) => (entry.damaged ? "Damaged" : entry.live ? badge("live") : makeLive(entry)),
    },
    { title: "Held-out accuracy", kind: "number", of: (entry) => percent(entry.accuracy) },
    { title: "Rows", kind: "number", of: (entry) => counted(entry.rows) },
    { title: "Classes", kind: "number", of: (entry) => counted(entry.class_count) },
    { title: "Takes", kind: "wide", of: (entry) => listed(inputsOf(entry), 4) },
    { title: "Remarks", kind: "wide", of: remarks },
    { title: "Trained", of: trained },
    {
      title: "",
      kind: "act",
      of: ({ version, live: isLive }) =>
        isLive ? "" : button(`Delete ${version}`, () => deleteVersion(name, version)),
    },
  ];
}

// Not while the version loads, which would push the buttons away from under the pointer.
part(["model", "busy"], ({ model, busy }) => {
  byId("history").hidden = !model || busy.page;
});

part(["model", "version"], ({ model, version }) => {
  byId("older").hidden = !model?.hasOlder;
  const entries = model ? entriesOf(model) : [];
  fillTable(byId("versions"), model ? columnsFor(model) : [], entries).forEach((row, at) => {
    row.ariaCurrent = String(entries[at].version === version?.version);
  });
});

byId("older").onclick = () =>
  attempt("versions", async (signal) => {
    const model = present(state.model);
    const { versions, hasOlder } = await listVersions(model.name, present(model.versions.at(-1)).version, signal);
    return { model: { ...model, versions: [...model.versions, ...versions], hasOlder } };
  });
byId("delete-model").onclick = deleteModel;
