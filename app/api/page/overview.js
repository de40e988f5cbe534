// What the version on show is, how good it is, why it is not live, and what it changed.

import { badge, byId, counted, element, listed, paragraph, percent, present, some } from "./dom.js";
import { BASES, restated } from "./options.js";
import { reviewContent } from "./review.js";
import { part, state } from "./state.js";
import { discard, promote } from "./versions.js";

part(["version", "model"], ({ version, model }) => {
  byId("version").hidden = !version;
  document.title = version ? `${version.model}, version ${version.version} · Wingspan` : "Wingspan";
  if (!version) return;
  const marks = [version.live ? "live" : "not live", ...(version.synthetic ? ["synthetic data"] : [])];
  byId("version-title").replaceChildren(`${version.model}, version ${version.version}`, ...marks.map(badge));
  byId("version-facts").textContent = [
    some(version.data.rows, "specimen"),
    `${counted(version.classes.length)} classes from the column “${version.label}”`,
    `${BASES[version.options.basis]} SVM`,
    ...(version.comment ? [version.comment] : []),
  ].join(" · ");
  byId("version-accuracy").replaceChildren(...accuracies(version));
  byId("held-back").hidden = version.live || !version.held_back;
  const stays = model?.live ? ` Version ${model.live} still answers.` : "";
  byId("held-back-reason").textContent = `${restated(version.held_back ?? "")}${stays}`;
});

/** @type {(version: Version) => Content[]} */
function accuracies({ evaluation, source }) {
  if (!evaluation) return ["It was not cross-validated, so its accuracy is unknown."];
  /** @type {(figures: { accuracy: number, interval: number[] }, of: string) => HTMLElement} */
  const figure = ({ accuracy, interval }, of) => {
    const range = element("span", { className: "quiet" }, `(${interval.map(percent).join(" to ")})`);
    return element("span", {}, element("strong", {}, `${percent(accuracy)} right`), ` ${of} `, range);
  };
  return [
    figure(evaluation, "on specimens like its own"),
    evaluation.elsewhere
      ? figure(evaluation.elsewhere, `on those from a new “${source?.name}”`)
      : element("span", { className: "quiet" }, "Not tested on a new source"),
  ];
}

part(["version", "parent"], ({ version, parent }) => {
  byId("changes").hidden = !version?.parent && !version?.review?.findings.length;
  if (!version) return;
  byId("changes-title").textContent = version.parent
    ? `What changed since version ${version.parent}`
    : "The review of its file";
  const lines = (parent ? differences(parent, version) : []).map((text) => paragraph("", text));
  byId("changes-list").replaceChildren(...(version.review ? reviewContent(version.review) : []), ...lines);
});

/** @type {(before: Version, after: Version) => string[]} */
function differences(before, after) {
  const lost = before.classes.filter((name) => !after.classes.includes(name));
  const [was, is] = [before.evaluation, after.evaluation];
  const isClear =
    was &&
    is &&
    (percent(is.accuracy) === percent(was.accuracy) ||
      is.interval[0] > was.interval[1] ||
      is.interval[1] < was.interval[0]);
  return [
    before.data.rows !== after.data.rows &&
      `Specimens: from ${counted(before.data.rows)} to ${counted(after.data.rows)}.`,
    lost.length && `Classes that are gone: ${listed(lost)}.`,
    was &&
      is &&
      `Held-out accuracy: from ${percent(was.accuracy)} to ${percent(is.accuracy)}${isClear ? "" : ", which may be chance"}.`,
  ].filter((line) => typeof line === "string");
}

byId("discard").onclick = () => discard(present(state.version));
byId("promote-anyway").onclick = () => promote(present(state.version), "promotion");
