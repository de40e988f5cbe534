// Asking the version on show about a whole file.

import { call } from "./api.js";
import { bringIntoView, button, byId, element, paragraph, present, save, some } from "./dom.js";
import { fileSlot } from "./files.js";
import { noteItems } from "./options.js";
import { part, state } from "./state.js";

fileSlot("batch", {
  prompt: "Drop specimens here to download them with the answers",
  folded: ["header_row"],
  forget: () => ({ batchResult: null }),
  async use({ file, options }, signal) {
    const { model, version } = present(state.version);
    const response = await call("POST", "predict", {
      options: { ...options, model, version },
      file,
      signal,
      accept: "text/csv",
    });
    /** @type {(what: "rows" | "unanswered" | "unfamiliar" | "notes" | "shift") => any} */
    const said = (what) => JSON.parse(response.headers.get(`wingspan-${what}`) ?? "null");
    const [blob, name] = [await response.blob(), `${file.name.replace(/\.[^.]*$/, "")}-answers.csv`];
    save(blob, name);
    const counts = { rows: said("rows"), unanswered: said("unanswered"), unfamiliar: said("unfamiliar") };
    return { batchResult: { blob, name, ...counts, notes: said("notes") ?? [], shift: said("shift") } };
  },
});

part(["batchResult"], ({ batchResult }) => {
  if (!batchResult) return byId("batch-result").replaceChildren();
  const { blob, name, rows, unanswered, unfamiliar, notes, shift } = batchResult;
  byId("batch-result").replaceChildren(
    shift ? paragraph("warning", `These answers may be wrong. ${shift}`) : "",
    paragraph("", `${some(rows, "row")} named, and downloaded as ${name}.`),
    unanswered ? paragraph("warning", `${some(unanswered, "row")} got no answer. The column “error” says why.`) : "",
    unfamiliar
      ? paragraph(
          "warning",
          `${some(unfamiliar, "row is", "rows are")} unfamiliar, and only guessed at. See the column “unfamiliar”.`,
        )
      : "",
    element("ul", { className: "notes" }, ...noteItems(notes)),
    paragraph(
      "actions",
      button("Download again", () => save(blob, name)),
    ),
  );
  bringIntoView(byId("batch-result"));
});
