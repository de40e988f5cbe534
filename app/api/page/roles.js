// A file's first rows, and the role that each column has in a training.

import { byId, cell, counted, element, paragraph, present, some } from "./dom.js";
import { ROLES, noteItems } from "./options.js";
import { part, state, update } from "./state.js";

const FOR_ONE_COLUMN = ["label", "id", "group", "genus"];
const MOSTLY_EMPTY = 0.5;
const FEWEST_IN_A_CLASS = 3; // on average

/** @type {(name: string) => string} */
const bare = (name) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

/** @type {(columns: Column[], name: string) => number} */
function find(columns, name) {
  /** @type {(column: Column) => string} */
  const withoutUnit = (column) => (column.unit ? column.name.replace(/[([][^([]*$/, "") : column.name);
  const exact = columns.findIndex((column) => bare(column.name) === bare(name));
  return exact >= 0 ? exact : columns.findIndex((column) => bare(withoutUnit(column)) === bare(name));
}

/**
 * Each of a version's columns, with its role and its position in the table, which is -1 if it is absent.
 * @type {(table: Table, version: Version) => { role: string, name: string, at: number }[]}
 */
function placesOf({ columns }, version) {
  const parts = find(columns, version.label) < 0 ? version.label.split(" + ") : [version.label];
  const roles = [
    { role: "group", name: version.group },
    { role: "id", name: version.id },
    ...parts.map((name, at) => ({ role: at < parts.length - 1 ? "genus" : "label", name })),
    ...version.features.map(({ name }) => ({ role: "features", name })),
    ...version.categories.map(({ name }) => ({ role: "categories", name })),
  ];
  return roles.flatMap(({ role, name }) => (name ? [{ role, name, at: find(columns, name) }] : []));
}

/** @type {(table: Table, version: Version) => string[]} */
export const absentColumns = (table, version) =>
  placesOf(table, version)
    .filter(({ at }) => at < 0)
    .map(({ name }) => name);

/**
 * As in `version` if the table has all its columns. Else only what is plainly a label or a measurement.
 * @type {(table: Table, version: Version | null) => string[]}
 */
export function likelyRoles(table, version) {
  const { columns } = table;
  if (version && !version.synthetic && !absentColumns(table, version).length) {
    const places = placesOf(table, version);
    return columns.map((_, position) => places.findLast(({ at }) => at === position)?.role ?? "");
  }
  const label = ["label", "species"].map((name) => find(columns, name)).find((at) => at >= 0);
  const numeric = columns.filter(
    (column, at) => at !== label && column.kind === "number" && !objection(column, "features", table.rows),
  );
  const withUnits = numeric.filter(({ unit }) => unit);
  const plain = withUnits.length ? withUnits : numeric.length <= 2 ? numeric : [];
  const ofTheFormat = columns.filter(({ name }) => table.features.includes(name));
  const measured = ofTheFormat.length ? ofTheFormat : plain;
  return columns.map((column, at) => (at === label ? "label" : measured.includes(column) ? "features" : ""));
}

/**
 * What speaks against this role for the column.
 * @type {(column: Column, role: string, rows: number) => string}
 */
function objection(column, role, rows) {
  const { kind, gaps, distinct } = column;
  const values = `It has ${some(distinct, "different value")}`;
  if (!role) return "";
  if (kind === "empty") return "It is empty.";
  if (role === "features" && kind === "text") return "It holds text. To let it count, make it a category.";
  if (role === "features" && column.counts_rows)
    return "It only numbers the rows. A model would learn their order, and seem better than it is.";
  if (role === "label" || role === "categories") {
    if (distinct < 2) return "It has only one value, so it tells nothing apart.";
    const tooMany = column.looks_like_id || column.counts_rows || rows * (1 - gaps) < FEWEST_IN_A_CLASS * distinct;
    if (tooMany)
      return `${values} in ${some(rows, "row")}, so it looks like an id or a measurement. Little can be learned from it.`;
  }
  if (gaps <= MOSTLY_EMPTY || role === "id" || role === "group") return "";
  return `It is mostly empty. ${role === "label" ? "Rows with no label are left out." : "The model would have to guess most of it."}`;
}

/** @type {(column: Column) => string} */
function facts({ kind, distinct, gaps }) {
  const share = gaps < 0.01 ? "under 1%" : `${Math.floor(100 * gaps)}%`;
  if (kind === "empty") return "Empty";
  return [kind === "number" ? "Numbers" : `Text, ${some(distinct, "value")}`, gaps ? `${share} empty` : "no gaps"].join(
    " · ",
  );
}

/** @type {(position: number, role: string) => void} */
function assign(position, role) {
  const roles = state.roles.map((other) => (other === role && FOR_ONE_COLUMN.includes(role) ? "" : other));
  update({ roles: roles.with(position, role) });
}

/**
 * The options that these roles stand for.
 * @type {(table: Table, roles: string[]) => Record<string, string[]>}
 */
export function columnOptions(table, roles) {
  /** @type {(role: string) => string[]} */
  const having = (role) => table.columns.filter((_, at) => roles[at] === role).map(({ name }) => name);
  const { genus, ...options } = Object.fromEntries(Object.keys(ROLES).map((role) => [role, having(role)]));
  return { ...options, label: options.label.length ? [...genus, ...options.label] : [] };
}

part(["table"], ({ table }) => {
  byId("preview").hidden = !table;
  const { columns = [], first_rows: rows = [], notes = [] } = table ?? {};
  const header = table?.header_row ? `, below the header in row ${table.header_row}` : "";
  const sheet = table && table.sheets.length > 1 ? ` of the sheet “${table.sheet}”` : "";
  byId("file-summary").textContent = table ? `${some(table.rows, "row")}${header}${sheet}. The first ones:` : "";
  byId("first-rows").replaceChildren(
    element("tr", {}, ...["Row", ...columns.map(({ name }) => name)].map((name) => element("th", {}, name))),
    ...rows.map(({ row, cells }) => element("tr", {}, ...[counted(row), ...cells].map((text) => cell(text)))),
  );
  byId("file-notes").replaceChildren(...noteItems(notes));
  byId("roles").replaceChildren(
    ...columns.map((column, at) => {
      const choices = Object.entries({ "": "Unused", ...ROLES }).map(([role, title]) => new Option(title, role));
      /** @type {HTMLSelectElement} */
      const picker = element("select", { onchange: () => assign(at, picker.value) }, ...choices);
      const remark = element("p", { className: "warning", role: "status" });
      return element(
        "div",
        { className: "role" },
        element("label", {}, column.name, picker),
        paragraph("quiet", facts(column)),
        remark,
      );
    }),
  );
});

part(["table", "roles"], ({ table, roles }) => {
  table?.columns.forEach((column, at) => {
    const card = byId("roles").children[at];
    card.setAttribute("data-role", roles[at]);
    present(card.querySelector("select")).value = roles[at];
    present(card.querySelector(".warning")).textContent = objection(column, roles[at], table.rows);
  });
});
