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

/** @type {(excerpt: Excerpt, listedRows: number) => HTMLElement[]} */
function excerptContent({ columns, rows }, listedRows) {
  const box = element(
    "div",
    { className: "scroll short excerpt", tabIndex: 0, role: "region", ariaLabel: "The rows to check" },
    element("table", { className: "sheet" }, ...sheetRows(columns, rows)),
  );
  return rows.length < listedRows ? [box, paragraph("quiet", `The table has the first ${rows.length}.`)] : [box];
}

/** @type {(finding: Finding) => HTMLElement} */
function findingBox({ stops, detail, rows, excerpt }) {
  const which = `${rows.length < MOST_ROWS ? "Rows" : "The first rows"} to check: ${runs(rows)}`;
  return element(
    "div",
    { className: stops ? "warning serious" : "warning" },
    element("strong", {}, stops ? "Serious. " : "Doubtful. "),
    restated(detail),
    rows.length ? paragraph("quiet", which) : "",
    ...(excerpt ? excerptContent(excerpt, rows.length) : []),
  );
}

/** @type {(review: Review) => HTMLElement[]} */
export function reviewContent(review) {
  const counts = KINDS.filter((kind) => review[kind]).map((kind) => `${counted(review[kind])} ${kind}`);
  const lines = [
    `Rows: ${counts.join(", ") || "none would change"}.`,
    ...(review.new_classes.length ? [`New classes: ${listed(review.new_classes)}.`] : []),
    ...Object.entries(review.new_values).map(([name, values]) => `New values of ${name}: ${listed(values)}.`),
  ];
  return [...review.findings.map(findingBox), ...lines.map((line) => paragraph("", line))];
}
