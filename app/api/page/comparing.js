// Putting one version, or two, to a labelled file.

import { fetchJson } from "./api.js";
import { shiftWarning } from "./batch.js";
import { bringIntoView, byId, counted, element, listed, paragraph, percent, present, shareBar, some } from "./dom.js";
import { fileSlot } from "./files.js";
import { noteItems } from "./options.js";
import { entriesOf } from "./place.js";
import { part, state, update } from "./state.js";

const pickers = [byId("first-rival"), byId("second-rival")];

/** @type {(rivals: (number | null)[]) => number[]} */
const picked = (rivals) => rivals.filter((number) => number !== null);

const compareAgain = fileSlot("trial", {
  prompt: "Drop new specimens here, with their labels, to test on them",
  folded: ["label", "header_row"],
  forget: () => ({ verdict: null }),
  async use({ file, options }, signal) {
    const asked = { ...options, model: present(state.model).name, version: picked(state.rivals) };
    return { verdict: await fetchJson("POST", "evaluate", { file, options: asked, signal }) };
  },
});

/** @type {(verdict: Assessment) => [headline: string, figures: string]} */
function conclusion({ versions: [first, second], comparison }) {
  if (!comparison)
    return [
      `Version ${first.version} names ${percent(first.accuracy)} right.`,
      `The 95% interval is ${first.interval.map(percent).join(" to ")}.`,
    ];
  /** @type {(share: number) => string} */
  const points = (share) => `${share > 0 ? "+" : ""}${(100 * share).toFixed(1)}`;
  return [
    comparison.better ? `Version ${comparison.better} is better.` : "These specimens cannot tell the two apart.",
    `Version ${second.version} differs from ${first.version} by ${points(comparison.difference)} points, ` +
      `with a 95% interval of ${comparison.interval.map(points).join(" to ")}.`,
  ];
}

part(["verdict"], ({ verdict }) => {
  if (!verdict) return byId("verdict").replaceChildren();
  const [headline, figures] = conclusion(verdict);
  const seen = verdict.seen ? ` Left out, having been trained on: ${counted(verdict.seen)}.` : "";
  const unknown = Object.keys(verdict.unknown_classes);
  byId("verdict").replaceChildren(
    shiftWarning(verdict.shift?.detail),
    paragraph("verdict", headline),
    ...verdict.versions.map(({ version, accuracy }) => shareBar(`Version ${version}`, accuracy)),
    paragraph("quiet", `${figures} Judged on ${some(verdict.rows, "specimen")}.${seen}`),
    unknown.length ? paragraph("warning", `A version that lacks a class gets its rows wrong: ${listed(unknown)}.`) : "",
    element("ul", { className: "notes" }, ...noteItems(verdict.notes)),
  );
  bringIntoView(byId("verdict"));
});

part(["model", "rivals"], ({ model, rivals }) => {
  const numbers = new Set([...(model ? entriesOf(model) : []).map(({ version }) => version), ...picked(rivals)]);
  pickers.forEach((picker, at) => {
    const choices = [...numbers].map(
      (number) => new Option(number === model?.live ? `${number} (live)` : String(number), String(number)),
    );
    picker.replaceChildren(...(at ? [] : [new Option("None", "")]), ...choices);
    picker.value = String(rivals[at] ?? "");
  });
});

byId("rivals").onchange = () => {
  update({ rivals: pickers.map(({ value }) => Number(value) || null) });
  compareAgain();
};
