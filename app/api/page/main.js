// Which model and version are on show. The address keeps the choice, so it can be shared and reloaded.

import { fetchJson } from "./api.js";
import { attempt, badge, byId, counted } from "./dom.js";
import { showMap } from "./map.js";
import { nameValues, showNaming } from "./naming.js";
import { showQuality } from "./quality.js";
import { setUpTraining } from "./training.js";
import { listVersions } from "./versions.js";

function setTrainingOpen(open) {
  byId("training").hidden = !open;
  byId("open-training").ariaExpanded = String(open);
}

async function open(model, version) {
  history.pushState(null, "", `#${new URLSearchParams(version ? { model, version } : { model })}`);
  await show();
}

async function openAndFocus(model, version) {
  await open(model, version);
  byId("version-title").focus();
}

function show() {
  return attempt("page-error", async (signal) => {
    try {
      await showChoice(new URLSearchParams(location.hash.slice(1)), signal);
    } catch (error) {
      // What is on show is no longer what was chosen.
      if (!signal.aborted) byId("version").hidden = true;
      throw error;
    }
  });
}

async function showChoice(choice, signal) {
  const { models } = await fetchJson("GET", "models", { signal });
  byId("welcome").hidden = models.length > 0;
  byId("model-picker").hidden = byId("open-training").hidden = !models.length;
  if (!models.length) return setTrainingOpen(true);

  const named = (name) => models.find((model) => model.name === name);
  const { name, live } = named(choice.get("model")) ?? named("insects") ?? models[0];
  byId("model").replaceChildren(...models.map((model) => new Option(model.name)));
  byId("model").value = name;

  const newest = await listVersions(name, live, (number) => openAndFocus(name, number), signal);
  const number = Number(choice.get("version")) || live || newest[0].version;
  byId(`version-${number}`)?.setAttribute("aria-current", "true");
  const [version, loss] = await Promise.all([
    fetchJson("GET", `models/${name}/versions/${number}`, { signal }),
    fetchJson("GET", "loss", { options: { model: name, version: number }, signal }),
  ]);

  const marks = [version.live ? "live" : "not live", ...(version.synthetic ? ["synthetic data"] : [])];
  byId("version-title").replaceChildren(`${name}, version ${number}`, ...marks.map(badge));
  byId("version-facts").textContent = [
    `${counted(version.data.rows)} specimens`,
    `${counted(version.classes.length)} classes from the column “${version.label}”`,
    `${version.options.basis.replace("_", " ")} basis`,
    ...(version.held_back ? [`Held back. ${version.held_back}`] : []),
  ].join(" · ");
  byId("version").hidden = false;
  showNaming(version);
  showQuality(version, loss.history);
  await showMap(version, nameValues);
}

byId("model").onchange = () => open(byId("model").value);
byId("open-training").onclick = () => setTrainingOpen(byId("training").hidden);
addEventListener("popstate", show);
setUpTraining((version) => {
  setTrainingOpen(false);
  openAndFocus(version.model, version.live ? null : version.version);
});
show();
