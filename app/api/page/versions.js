// The table of a model's versions: showing, promoting and deleting them.

import { call, fetchJson, versionPath } from "./api.js";
import {
  badge,
  button,
  byId,
  cell,
  confirmed,
  counted,
  element,
  listed,
  numberCell,
  percent,
  present,
  withUnit,
} from "./dom.js";
import { listVersions, openAfter, openAndFocus } from "./place.js";
import { attempt, part, state } from "./state.js";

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
    /** @type {(number: number) => Promise<VersionEntry | undefined>} */
    const entry = async (number) => {
      const options = { limit: 1, before: number + 1 };
      return (await fetchJson("GET", `models/${model}/versions`, { options, signal })).versions[0];
    };
    const [now, next] = live ? await Promise.all([entry(live), entry(version)]) : [];
    const breaks = now && next && String([now.label, ...inputsOf(now)]) !== String([next.label, ...inputsOf(next)]);
    /** @type {(each: VersionEntry) => string} */
    const role = (each) => `names “${each.label ?? "a class"}” from ${listed(inputsOf(each))}`;
    if (breaks) {
      const consequence = `The live version ${role(now)}. Version ${version} ${role(next)}. Programs and files that suit one may not suit the other.`;
      if (!(await confirmed(`Make version ${version} live?`, consequence, "Make it live"))) return;
    }
    await openAfter(call("PUT", `models/${model}/live`, { json: { version } }), model, version);
  });
}

/** @type {(model: string, version: number) => Promise<void>} */
async function deleteVersion(model, version) {
  const consequence = "Its specimens are deleted with it. This cannot be undone.";
  if (!(await confirmed(`Delete version ${version} of ${model}?`, consequence, "Delete the version"))) return;
  attempt("versions", () => {
    const shown = state.version?.model === model ? state.version.version : null;
    return openAfter(call("DELETE", versionPath({ model, version })), model, shown === version ? null : shown);
  });
}

async function deleteModel() {
  const { name } = present(state.model);
  const consequence =
    "All its versions and specimens are deleted, and programs that use it get no answer. This cannot be undone.";
  if (!(await confirmed(`Delete the model ${name}?`, consequence, "Delete the model"))) return;
  attempt("versions", () => openAfter(call("DELETE", `models/${name}`)));
}

/** @type {(entry: VersionEntry, model: Model, shown?: number) => HTMLElement} */
function row(entry, { name, live }, shown) {
  const number = entry.version;
  const makeLive = button(
    live !== null && number < live && !entry.held_back ? `Roll back to ${number}` : `Promote ${number}`,
    () => promote({ model: name, version: number }, "versions"),
  );
  const remarks = [
    entry.held_back && !entry.live && "Held back",
    entry.parent && `Added to ${entry.parent}`,
    entry.comment,
  ];
  return element(
    "tr",
    { ariaCurrent: String(number === shown) },
    cell(button(`Show ${number}`, () => openAndFocus(name, number))),
    cell(entry.damaged ? "Damaged" : entry.live ? badge("live") : makeLive),
    ...[percent(entry.accuracy), counted(entry.rows), counted(entry.class_count)].map(numberCell),
    element("td", { className: "wide" }, listed(inputsOf(entry), 4)),
    element("td", { className: "wide" }, remarks.filter(Boolean).join(" · ")),
    cell(new Date(entry.created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })),
    cell(entry.live ? "" : button(`Delete ${number}`, () => deleteVersion(name, number))),
  );
}

// Not while the version loads, which would push the buttons away from under the pointer.
part(["model", "busy"], ({ model, busy }) => {
  byId("history").hidden = !model || busy.page;
});

part(["model", "version"], ({ model, version }) => {
  byId("older").hidden = !model?.hasOlder;
  const rows = model?.versions.map((entry) => row(entry, model, version?.version));
  byId("versions").replaceChildren(...(rows ?? []));
});

byId("older").onclick = () =>
  attempt("versions", async (signal) => {
    const model = present(state.model);
    const { versions, hasOlder } = await listVersions(model.name, present(model.versions.at(-1)).version, signal);
    return { model: { ...model, versions: [...model.versions, ...versions], hasOlder } };
  });
byId("delete-model").onclick = deleteModel;
