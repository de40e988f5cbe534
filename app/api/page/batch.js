// Asking the version on show about a whole file.

import { call, fetchJson, unlessRefused } from "./api.js";
import { bringIntoView, button, byId, element, paragraph, present, save, some } from "./dom.js";
import { fileSlot } from "./files.js";
import { noteItems } from "./options.js";
import { sourceChoice } from "./sources.js";
import { abandon, part, state, update } from "./state.js";
import { wingFigure } from "./wing.js";

const USUAL_GROUPING = /(^|[^a-z])(trap|week)/i;

const showWing = wingFigure(byId("file-wing"), "wing of the file");

/**
 * A call that puts the file to the version on show.
 * @type {(more: Options, signal: AbortSignal) => Call}
 */
export function fileCall(more, signal) {
  const [{ file, options }, { model, version }] = [present(state.batch), present(state.version)];
  return { file, options: { ...options, model, version, known_source: state.knownSource || null, ...more }, signal };
}

/** @type {(what: string) => string} */
export const savedAs = (what) => `${present(state.batch).file.name.replace(/\.[^.]*$/, "")}-${what}.csv`;

/** @type {(shift?: string | null) => Content} */
export const shiftWarning = (shift) =>
  shift ? paragraph("warning", element("strong", {}, "This file was measured differently. "), shift) : "";

/**
 * The columns that could part a catch into groups.
 * @type {(table: Table) => string[]}
 */
function groupings({ columns, features, rows }) {
  const measured = [...features, ...present(state.version).features.map(({ name }) => name)];
  /** @type {(column: Column) => boolean} */
  const repeats = ({ distinct, unit }) => distinct > 1 && 2 * distinct <= rows && !unit;
  return columns.filter((each) => repeats(each) && !measured.includes(each.name)).map(({ name }) => name);
}

/** @type {(table: Table | null, signal: AbortSignal) => Promise<Alignment | null>} */
function aligned(table, signal) {
  const columns = table?.columns ?? [];
  const mostTelling = columns.filter(({ kind }) => kind === "text").sort((a, b) => b.distinct - a.distinct)[0];
  const namesWings = mostTelling && (mostTelling.looks_like_id || mostTelling.distinct === table?.rows);
  const id = !present(state.version).id && namesWings ? mostTelling.name : null;
  return unlessRefused(fetchJson("POST", "align", fileCall({ id, known_source: null }, signal)));
}

const nameAgain = fileSlot("batch", {
  prompt: "Drop specimens here, to name each one or to count the catch",
  folded: ["header_row"],
  forget() {
    abandon("count");
    return { batchResult: null, count: null, wingAt: 0 };
  },
  async use({ file, options }, signal) {
    const response = await call("POST", "predict", { ...fileCall({}, signal), accept: "text/csv" });
    /** @type {(what: "rows" | "unanswered" | "unfamiliar" | "new-source" | "notes" | "shift") => any} */
    const said = (what) => JSON.parse(response.headers.get(`wingspan-${what}`) ?? "null");
    const blob = await response.blob();
    const table = await unlessRefused(fetchJson("POST", "columns", { file, options, signal }));
    const batchResult = {
      blob,
      rows: said("rows"),
      unanswered: said("unanswered"),
      unfamiliar: said("unfamiliar"),
      fromNewSource: said("new-source"),
      notes: said("notes") ?? [],
      shift: said("shift"),
      groupings: table ? groupings(table) : [],
      alignment: present(state.version).transform.shape ? await aligned(table, signal) : null,
    };
    const by = [state.by, ...batchResult.groupings.filter((name) => USUAL_GROUPING.test(name))];
    return { batchResult, by: by.find((name) => batchResult.groupings.includes(name)) ?? "" };
  },
});

sourceChoice(byId("batch-source"), nameAgain);

part(["batchResult"], ({ batchResult }) => {
  if (!batchResult) return byId("batch-result").replaceChildren();
  const { blob, rows, unanswered, unfamiliar, fromNewSource, notes, shift, alignment } = batchResult;
  /** @type {(count: number) => string} */
  const are = (count) => some(count, "row is", "rows are");
  byId("batch-result").replaceChildren(
    shiftWarning(shift),
    unfamiliar
      ? paragraph("warning", `${are(unfamiliar)} unfamiliar, and only guessed at. The download marks which.`)
      : "",
    unanswered ? paragraph("warning", `${some(unanswered, "row")} got no answer. The download says why.`) : "",
    paragraph("", `${some(rows, "row")} named.${alignment?.wings.length ? " The wings are drawn below." : ""}`),
    fromNewSource
      ? paragraph("quiet", `${are(fromNewSource)} taken to be from a new source, so the figures are cautious.`)
      : "",
    element("ul", { className: "notes" }, ...noteItems(notes)),
    paragraph(
      "actions",
      button("Download the answers", () => save(blob, savedAs("answers"))),
    ),
  );
  bringIntoView(byId("batch-result"));
});

part(["batchResult"], ({ batchResult }) => {
  const { wings = [], rows = 0 } = batchResult?.alignment ?? {};
  /** @type {(wing: AlignedWing) => HTMLElement} */
  const choice = ({ row, id, label, unfamiliar }) =>
    new Option(`${id ?? `Row ${row}`}: ${unfamiliar ? "unfamiliar, nearest to " : ""}${label}`);
  byId("wings").hidden = !wings.length;
  byId("which-wing").replaceChildren(...wings.map(choice));
  byId("wings-left-out").textContent =
    wings.length < rows ? `The list lacks ${some(rows - wings.length, "wing")}.` : "";
});

part(["batchResult", "wingAt", "width"], ({ version, batchResult, wingAt }) =>
  showWing(version, batchResult?.alignment, wingAt),
);

byId("which-wing").onchange = () => update({ wingAt: byId("which-wing").selectedIndex });
