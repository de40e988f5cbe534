// The rows that may be misidentified, and the version's specimens to mend them in.

import { call, versionPath } from "./api.js";
import { byId, cell, element, numberCell, percent, present, save } from "./dom.js";
import { attempt, part, state } from "./state.js";

part(["version"], ({ version }) => {
  if (!version) return;
  const { suspects, id, parent, data } = version;
  /** @type {{ title: string, wanted: boolean, draw: (each: Suspect) => HTMLElement }[]} */
  const possible = [
    { title: "Row in your file", wanted: !parent, draw: (each) => numberCell(String(each.row)) },
    { title: "Row in the download", wanted: data.kept, draw: (each) => numberCell(String(each.specimen_row ?? "–")) },
    { title: id ?? "", wanted: Boolean(id), draw: (each) => cell(each.id ?? "") },
    { title: "Labelled", wanted: true, draw: (each) => cell(each.label) },
    { title: "Looks like", wanted: true, draw: (each) => cell(each.likelier) },
    { title: "How likely", wanted: true, draw: (each) => numberCell(percent(each.probability)) },
  ];
  const columns = possible.filter(({ wanted }) => wanted);
  const headings = columns.map(({ title }) =>
    element("th", { className: /^(Row in|How)/.test(title) ? "number" : "" }, title),
  );
  byId("suspects").parentElement.hidden = !suspects.length;
  present(byId("suspects").tHead).replaceChildren(element("tr", {}, ...headings));
  byId("suspects").tBodies[0].replaceChildren(
    ...suspects.map((each) => element("tr", {}, ...columns.map(({ draw }) => draw(each)))),
  );
  const mend = id
    ? "Mend a label by adding the row again with the same id."
    : "Mend the labels in the download, and train on that.";
  byId("suspects-caption").textContent = suspects.length
    ? `The model would name these otherwise, the surest first. Look at each specimen before you change it. ${mend}`
    : version.evaluation
      ? "No specimen stands out as misidentified."
      : "This version was not cross-validated, so none is known.";
  byId("download").hidden = !data.kept;
});

byId("download").onclick = () =>
  attempt("suspects", async (signal) => {
    const version = present(state.version);
    const response = await call("GET", `${versionPath(version)}/specimens`, { signal });
    save(await response.blob(), `${version.model}-${version.version}-specimens.csv`);
  });
