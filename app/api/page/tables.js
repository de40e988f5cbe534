// Tables of results. On a phone each row wraps, and each cell then bears its column's title.

import { breakable, cell, counted, element } from "./dom.js";

/** @type {<T>(table: HTMLTableElement, columns: TableColumn<T>[], items: T[]) => HTMLElement[]} */
export function fillTable(table, columns, items) {
  const headings = columns.map(({ title, kind = "" }) => element("th", { className: kind }, title));
  const rows = items.map((item) => {
    const cells = columns.map(({ title, kind = "", of }) => {
      const content = of(item);
      const data = element(
        "td",
        { className: kind },
        ...(typeof content === "string" ? breakable(content) : [content]),
      );
      data.dataset.title = title;
      return data;
    });
    return element("tr", {}, ...cells);
  });
  table.classList.add("wrapping");
  table.replaceChildren(element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows));
  return rows;
}

/**
 * A person's own rows, which stay in their columns on a phone too, as in a spreadsheet.
 * @type {(columns: string[], rows: Row[]) => HTMLElement[]}
 */
export const sheetRows = (columns, rows) => [
  element("tr", {}, ...["Row", ...columns].map((name) => element("th", {}, name))),
  ...rows.map(({ row, cells }) => element("tr", {}, ...[counted(row), ...cells].map((text) => cell(text)))),
];
