// The table of a model's versions, to compare them and to choose the live one.

import { call, fetchJson } from "./api.js";
import { attempt, badge, byId, counted, element, numberCell, percent, withUnit } from "./dom.js";

const PAGE_SIZE = 20;
const LISTED_FEATURES = 4;

/** Lists the newest versions and gives them. `open(number)` shows one; with no number, the live one. */
export async function listVersions(model, live, open, signal) {
  async function page(before, signal) {
    const options = { limit: PAGE_SIZE + 1, before };
    const { versions } = await fetchJson("GET", `models/${model}/versions`, { options, signal });
    const listed = versions.slice(0, PAGE_SIZE);
    if (!before) byId("versions").replaceChildren();
    byId("versions").append(...listed.map(row));
    byId("older").hidden = versions.length <= PAGE_SIZE;
    byId("older").onclick = () => attempt("versions-error", (signal) => page(listed.at(-1).version, signal));
    return listed;
  }

  function row(entry) {
    const number = entry.version;
    const promote = () =>
      attempt("versions-error", async () => {
        await call("PUT", `models/${model}/live`, { json: { version: number } });
        open();
      });
    const action = number < live ? `Roll back to ${number}` : `Promote ${number}`;
    const state = entry.damaged ? "Damaged" : entry.live ? badge("live") : element("button", { onclick: promote }, action);
    const features = entry.features.slice(0, LISTED_FEATURES).map(withUnit).join(", ");
    const cells = [
      element("td", {}, element("button", { onclick: () => open(number) }, `Show ${number}`)),
      element("td", {}, state),
      ...[percent(entry.accuracy), counted(entry.rows), counted(entry.class_count)].map(numberCell),
      element("td", {}, entry.basis.replace("_", " ")),
      element("td", {}, features, entry.features.length > LISTED_FEATURES ? ", …" : ""),
      element("td", {}, new Date(entry.created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })),
    ];
    return element("tr", { id: `version-${number}` }, ...cells);
  }

  const newest = await page(null, signal);
  byId("history").hidden = false;
  return newest;
}
