// Which role each column of a table is likely to have, and what speaks against a role.

import { some } from "./dom.js";

const MOSTLY_EMPTY = 0.5;
const FEWEST_IN_A_CLASS = 3; // on average
const ID = /(^|[^a-z])id$/i;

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
 * The version, if the table has all its columns, as its download has.
 * @type {(table: Table, version: Version | null) => Version | null}
 */
export const templateFor = (table, version) =>
  version && !version.synthetic && !absentColumns(table, version).length ? version : null;

/**
 * What the person has `chosen` goes by the columns' names, so it outlasts another reading of the file.
 * @type {(table: Table, template: Version | null, chosen: Map<string, string>) => string[]}
 */
export function rolesFor(table, template, chosen) {
  const places = template ? placesOf(table, template) : [];
  const likely = template
    ? table.columns.map((_, position) => places.findLast(({ at }) => at === position)?.role ?? "")
    : plainRoles(table);
  return table.columns.map(({ name }, at) => chosen.get(name) ?? likely[at]);
}

/**
 * Only what is plainly a label or a measurement.
 * @type {(table: Table) => string[]}
 */
function plainRoles(table) {
  const { columns } = table;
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
 * The longest unbroken run of columns that could be measurements. A format such as TPS says which those are.
 * @type {(table: Table, roles: string[]) => Column[]}
 */
export function likelyRange({ columns, features, rows }, roles) {
  /** @type {(column: Column) => boolean} */
  const couldBe = (column) =>
    features.length ? features.includes(column.name) : !ID.test(column.name) && !objection(column, "features", rows);
  /** @type {Column[][]} */
  const runs = [[]];
  for (const [at, column] of columns.entries()) {
    if (roles[at] === "label" || !couldBe(column)) runs.push([]);
    else runs[runs.length - 1].push(column);
  }
  return runs.sort((a, b) => b.length - a.length)[0];
}

/**
 * What speaks against this role for the column.
 * @type {(column: Column, role: string, rows: number) => string}
 */
export function objection(column, role, rows) {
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
