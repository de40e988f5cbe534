// What can be taken away of a version: its model file, its specimens and a methods paragraph.

import { call, versionPath } from "./api.js";
import { byId, present, save } from "./dom.js";
import { methods } from "./methods.js";
import { attempt, part, state } from "./state.js";

/** @type {(what: "export" | "specimens", ending: string) => void} */
function download(what, ending) {
  const version = present(state.version);
  attempt(what, async (signal) => {
    const response = await call("GET", `${versionPath(version)}/${what}`, { signal });
    save(await response.blob(), `${version.model}-${version.version}${ending}`);
  });
}

part(["version"], ({ version }) => {
  byId("download-specimens").hidden = !version?.data.kept;
  byId("methods").textContent = version ? methods(version) : "";
});

byId("download-model").onclick = () => download("export", ".json");
byId("download-specimens").onclick = () => download("specimens", "-specimens.csv");
byId("download-methods").onclick = () => {
  const version = present(state.version);
  save(new Blob([methods(version), "\n"], { type: "text/plain" }), `${version.model}-${version.version}-methods.txt`);
};
