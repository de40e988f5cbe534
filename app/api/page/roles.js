// A file's first rows, and the role that each column has in a training.

import { Refusal } from "./api.js";
import { byId, element, listed, paragraph, present, some } from "./dom.js";
import { likelyRange, objection, rolesFor } from "./likely-roles.js";
import { ROLES, noteItems } from "./options.js";
import { part, state, update } from "./state.js";
import { sheetRows } from "./tables.js";

const FOR_ONE_COLUMN = ["label", "id", "group", "genus"];
const FEW_COLUMNS = 6;
const NO_SOURCE = "none";

const ends = [byId("first-column"), byId("last-column")];
/** @type {HTMLElement[]} */
let cards = [];

/** @type {(column: Column) => string} */
function facts({ kind, distinct, gaps }) {
  const share = gaps < 0.01 ? "under 1%" : `${Math.floor(100 * gaps)}%`;
  if (kind === "empty") return "Empty";
  return [kind === "number" ? "Numbers" : `Text, ${some(distinct, "value")}`, gaps ? `${share} empty` : "no gaps"].join(
    " · ",
  );
}

/** @type {(columns: Column[], role: string) => void} */
function assign(columns, role) {
  const chosenRoles = new Map(state.chosenRoles);
  for (const { name } of columns) chosenRoles.set(name, role);
  update({ chosenRoles, roles: rolesFor(present(state.table), state.template, chosenRoles) });
}

/** @type {(now: State, role: string) => string[]} */
const having = ({ table, roles }, role) =>
  (table?.columns ?? []).filter((_, at) => roles[at] === role).map(({ name }) => name);

/**
 * A role is never taken from another column, since arrow keys pass through every role on their way.
 * @type {(now: State, role: string) => string}
 */
function clash(now, role) {
  const names = FOR_ONE_COLUMN.includes(role) ? having(now, role) : [];
  return names.length > 1 ? `Only one column can have the role “${ROLES[role]}”: ${names.join(" or ")}.` : "";
}

/** @type {(now: State) => string} */
function sourceOf({ table, source, template }) {
  const wanted = source ?? template?.source?.name ?? "";
  return wanted === NO_SOURCE || table?.columns.some(({ name }) => name === wanted) ? wanted : "";
}

/**
 * The options that the roles stand for.
 * @type {(now: State) => Options}
 */
export function columnOptions(now) {
  const { genus, ...options } = Object.fromEntries(Object.keys(ROLES).map((role) => [role, having(now, role)]));
  const detail = [
    !options.label.length && "Give the role “Label” to the column that names each specimen's kind.",
    !options.features.length && "Give the role “Measurement” to at least one column.",
    ...FOR_ONE_COLUMN.map((role) => clash(now, role)),
  ].find(Boolean);
  if (detail) throw new Refusal({ detail });
  return { ...options, label: [...genus, ...options.label], source: sourceOf(now) || null };
}

/** @type {(column: Column) => HTMLElement} */
function card(column) {
  const choices = Object.entries({ "": "Unused", ...ROLES }).map(([role, title]) => new Option(title, role));
  /** @type {HTMLSelectElement} */
  const picker = element("select", { onchange: () => assign([column], picker.value) }, ...choices);
  const remark = element("p", { className: "warning", role: "status" });
  const label = element("label", {}, column.name, picker);
  return element("div", { className: "role" }, label, paragraph("quiet", facts(column)), remark);
}

part(["table"], ({ table }) => {
  byId("preview").hidden = !table;
  const { columns = [], first_rows: rows = [], notes = [] } = table ?? {};
  const header = table?.header_row ? `, below the header in row ${table.header_row}` : "";
  const sheet = table && table.sheets.length > 1 ? ` of the sheet “${table.sheet}”` : "";
  byId("file-summary").textContent = table ? `${some(table.rows, "row")}${header}${sheet}. The first ones:` : "";
  const names = columns.map(({ name }) => name);
  byId("first-rows").replaceChildren(...sheetRows(names, rows));
  byId("file-notes").replaceChildren(...noteItems(notes));
});

part(["table"], ({ table }) => {
  const { columns = [], features = [] } = table ?? {};
  /** @type {(at: number) => boolean} */
  const isOfTheFormat = (at) => features.includes(columns[at].name);
  cards = columns.map(card);
  byId("roles").replaceChildren(...cards.filter((_, at) => !isOfTheFormat(at)));
  byId("coordinate-roles").replaceChildren(...cards.filter((_, at) => isOfTheFormat(at)));
  byId("coordinate-roles").parentElement.hidden = !features.length;
  byId("coordinate-summary").textContent = `The landmarks: ${listed(features, 4)}`;

  /** @type {(wanted: Column[]) => HTMLElement[]} */
  const choices = (wanted) => wanted.map(({ name }) => new Option(name, name));
  const possibleSources = columns.filter((column, at) => column.distinct > 1 && !isOfTheFormat(at));
  byId("source").replaceChildren(
    new Option("Found by its name", ""),
    new Option("None", NO_SOURCE),
    ...choices(possibleSources),
  );

  const measurable = table ? likelyRange(table, state.roles) : [];
  byId("many").hidden = columns.length - features.length <= FEW_COLUMNS;
  byId("many-done").textContent = "";
  ends.forEach((picker, end) => {
    const before = columns.find(({ name }) => name === picker.value);
    picker.replaceChildren(...choices(columns));
    picker.value = (before ?? measurable.at(-end) ?? columns.at(-end))?.name ?? "";
  });
});

part(["table", "roles", "source", "template"], (now) => {
  const { table, roles, template } = now;
  table?.columns.forEach((column, at) => {
    cards[at].setAttribute("data-role", roles[at]);
    present(cards[at].querySelector("select")).value = roles[at];
    const remark = [objection(column, roles[at], table.rows), clash(now, roles[at])].join(" ").trim();
    present(cards[at].querySelector(".warning")).textContent = remark;
  });
  byId("source").value = sourceOf(now);
  const unused = (table?.columns ?? [])
    .filter(({ kind }, at) => kind === "number" && !roles[at])
    .map(({ name }) => name);
  byId("copied").textContent = template
    ? `The roles and options began as those of ${template.model}, version ${template.version}.${unused.length ? ` These columns of numbers are unused: ${listed(unused)}.` : ""}`
    : "";
});

byId("source").onchange = () => update({ source: byId("source").value });
byId("give-roles").onclick = () => {
  const [first, last] = ends.map(({ selectedIndex }) => selectedIndex).sort((a, b) => a - b);
  const [{ columns }, role] = [present(state.table), byId("many-role").value];
  const range = columns.slice(first, last + 1);
  /** @type {(column: Column) => boolean} */
  const isMeasured = ({ kind, counts_rows: countsRows }) => kind === "number" && !countsRows;
  // A range may well have the label or a column of remarks in its midst.
  const free = range.filter((_, at) => !FOR_ONE_COLUMN.includes(state.roles[first + at]));
  const fitting = role === "features" ? free.filter(isMeasured) : free;
  assign(fitting, role);
  const passed = range.filter((column) => !fitting.includes(column)).map(({ name }) => name);
  byId("many-done").textContent =
    `${some(fitting.length, "column")} set.${passed.length ? ` Passed over: ${listed(passed)}.` : ""}`;
  byId("many").dispatchEvent(new Event("input", { bubbles: true })); // as a change of any one role does
};
