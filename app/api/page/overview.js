// What the version on show is, why it is not live, and what it changed.

import { badge, byId, counted, element, listed, percent, present, some } from "./dom.js";
import { noteItems, restated } from "./options.js";
import { part, state } from "./state.js";
import { promote } from "./versions.js";

part(["version", "model"], ({ version, model }) => {
  byId("version").hidden = !version;
  document.title = version ? `${version.model}, version ${version.version} · Wingspan` : "Wingspan";
  if (!version) return;
  const marks = [version.live ? "live" : "not live", ...(version.synthetic ? ["synthetic data"] : [])];
  byId("version-title").replaceChildren(`${version.model}, version ${version.version}`, ...marks.map(badge));
  byId("version-facts").textContent = [
    some(version.data.rows, "specimen"),
    `${counted(version.classes.length)} classes from the column “${version.label}”`,
    `${version.options.basis.replace("_", " ")} basis`,
    ...(version.comment ? [version.comment] : []),
  ].join(" · ");
  byId("held-back").hidden = version.live || !version.held_back;
  const stays = model?.live ? ` Version ${model.live} still answers.` : "";
  byId("held-back-reason").textContent = `${restated(version.held_back ?? "")}${stays}`;
});

part(["version", "parent"], ({ version, parent }) => {
  byId("changes").hidden = !version?.parent;
  if (!version?.parent) return;
  byId("changes-title").textContent = `What changed since version ${version.parent}`;
  const items = (parent ? differences(parent, version) : []).map((text) => element("li", {}, text));
  byId("changes-list").replaceChildren(...(version.review ? reviewItems(version.review) : []), ...items);
});

/** @type {(review: Review) => HTMLElement[]} */
function reviewItems(review) {
  const kinds = /** @type {const} */ (["added", "replaced", "relabelled", "withdrawn", "unchanged"]);
  const counts = kinds.filter((kind) => review[kind]).map((kind) => `${counted(review[kind])} ${kind}`);
  return noteItems([`Rows: ${counts.join(", ")}.`, ...review.findings.map(({ detail }) => detail)]);
}

/** @type {(before: Version, after: Version) => string[]} */
function differences(before, after) {
  /** @type {(one: Version, other: Version) => string[]} */
  const lacking = (one, other) => one.classes.filter((name) => !other.classes.includes(name));
  const [gained, lost] = [lacking(after, before), lacking(before, after)];
  const [was, is] = [before.evaluation, after.evaluation];
  const isClear =
    was &&
    is &&
    (percent(is.accuracy) === percent(was.accuracy) ||
      is.interval[0] > was.interval[1] ||
      is.interval[1] < was.interval[0]);
  return [
    `Specimens: from ${counted(before.data.rows)} to ${counted(after.data.rows)}.`,
    gained.length ? `New classes: ${listed(gained)}.` : "No class is new.",
    lost.length && `Classes that are gone: ${listed(lost)}.`,
    was &&
      is &&
      `Held-out accuracy: from ${percent(was.accuracy)} to ${percent(is.accuracy)}${isClear ? "" : ", which may be chance"}.`,
  ].filter((line) => typeof line === "string");
}

byId("promote-anyway").onclick = () => promote(present(state.version), "promotion");
