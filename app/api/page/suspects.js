// The rows that may be misidentified, and the version's specimens to mend them in.

import { call, versionPath } from "./api.js";
import { byId, cell, element, numberCell, percent, save } from "./dom.js";
import { attempt, part, state } from "./state.js";

part(["version"], ({ version }) => {
  if (!version) return;
  const { suspects, id, parent, data } = version;
  const columns = [
    !parent && ["Row in your file", (each) => numberCell(each.row)],
    data.kept && ["Row in the download", (each) => numberCell(each.specimen_row ?? "–")],
    id && [id, (each) => cell(each.id ?? "")],
    ["Labelled", (each) => cell(each.label)],
    ["Looks like", (each) => cell(each.likelier)],
    ["How likely", (each) => numberCell(percent(each.probability))],
  ].filter(Boolean);
  const heading = ([title]) => element("th", { className: /^(Row in|How)/.test(title) ? "number" : "" }, title);
  byId("suspects").parentElement.hidden = !suspects.length;
  byId("suspects").tHead.replaceChildren(element("tr", {}, ...columns.map(heading)));
  byId("suspects").tBodies[0].replaceChildren(
    ...suspects.map((each) => element("tr", {}, ...columns.map(([, draw]) => draw(each)))),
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
    const { version } = state;
    const response = await call("GET", `${versionPath(version)}/specimens`, { signal });
    save(await response.blob(), `${version.model}-${version.version}-specimens.csv`);
  });
