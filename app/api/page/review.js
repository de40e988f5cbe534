// The review of a table: what it would change, and what is doubtful about it.

import { counted, element, listed, paragraph } from "./dom.js";
import { restated } from "./options.js";
import { sheetRows } from "./tables.js";

const KINDS = /** @type {const} */ (["added", "replaced", "relabelled", "withdrawn", "unchanged"]);
const MOST_ROWS = 100; // that a finding lists

/**
 * Ascending numbers, as "2–5, 9".
 * @type {(rows: number[]) => string}
 */
function runs(rows) {
  const starts = rows.filter((row, at) => rows[at - 1] !== row - 1);
  const ends = rows.filter((row, at) => rows[at + 1] !== row + 1);
  return starts.map((start, at) => (start === ends[at] ? start : `${start}–${ends[at]}`)).join(", ");
}

/** @type {(finding: Finding, open: boolean) => Content} */
function rowsToCheck({ rows, excerpt }, open) {
  if (!rows.length) return "";
  const which = `${rows.length < MOST_ROWS ? "Rows" : "The first rows"} to check: ${runs(rows)}`;
  if (!excerpt) return paragraph("quiet", which);
  const cells = element(
    "div",
    { className: "scroll excerpt", tabIndex: 0, role: "region", ariaLabel: "The rows to check" },
    element("table", { className: "sheet" }, ...sheetRows(excerpt.columns, excerpt.rows)),
  );
  const more =
    excerpt.rows.length < rows.length ? paragraph("quiet", `These are the first ${excerpt.rows.length}.`) : "";
  return element("details", { open }, element("summary", {}, which), cells, more);
}

/** @type {(finding: Finding, showsCells: boolean) => HTMLElement} */
function findingBox(finding, showsCells) {
  return element(
    "div",
    { className: finding.stops ? "warning serious" : "warning" },
    element("strong", {}, finding.stops ? "Serious. " : "Doubtful. "),
    restated(finding.detail),
    rowsToCheck(finding, showsCells),
  );
}

/**
 * Findings often share their rows, so only the first has its cells unfolded, and only while it awaits a decision.
 * @type {(review: Review, isPending?: boolean) => HTMLElement[]}
 */
export function reviewContent(review, isPending = false) {
  const unfolded = isPending ? review.findings.find(({ excerpt }) => excerpt) : null;
  const boxes = review.findings.map((finding) => findingBox(finding, finding === unfolded));
  const counts = KINDS.filter((kind) => review[kind]).map((kind) => `${counted(review[kind])} ${kind}`);
  const lines = [
    `Rows: ${counts.join(", ") || "none would change"}.`,
    ...(review.new_classes.length ? [`New classes: ${listed(review.new_classes)}.`] : []),
    ...Object.entries(review.new_values).map(([name, values]) => `New values of ${name}: ${listed(values)}.`),
  ];
  return [...boxes, ...lines.map((line) => paragraph("", line))];
}
