// Running the form's training. A file that would change a live model is reviewed first.

import { Refusal, call, dryRun, train } from "./api.js";
import { bringIntoView, button, byId, present } from "./dom.js";
import { isAdding, reconsider, taken, trainingOptions } from "./draft.js";
import { checked } from "./limits.js";
import { listModels, openAndFocus } from "./place.js";
import { reviewContent } from "./review.js";
import { NO_DRAFT, abandon, attempt, finished, part, state, update } from "./state.js";

/** @type {(now: State) => boolean} */
const needsReview = (now) => Boolean(taken(now)) && (now.intent === "add" || now.intent === "replace");

/** @type {(work: (signal: AbortSignal) => Promise<Changes | void>) => void} */
function start(work) {
  if (state.busy.training) return;
  attempt("training", (signal) => {
    // With no model the form is in sight unopened, and would vanish if one appeared meanwhile.
    update({ trainingOpen: true, review: null, cancelled: false, progress: { stage: "sending", fraction: 0 } });
    return work(signal);
  });
}

/** @type {(file: File, options: Options, signal: AbortSignal) => Promise<Changes | void>} */
async function fit(file, options, signal) {
  try {
    const version = await train(file, options, (progress) => update({ progress }), signal);
    update({ trainingOpen: false, ...NO_DRAFT });
    openAndFocus(version.model, version.version);
  } catch (error) {
    // The model has changed since the file was reviewed.
    if (error instanceof Refusal && error.review) return { review: { found: error.review, file, options } };
    throw error;
  }
}

function submit() {
  start(async (signal) => {
    await finished("draft"); // the file may be being read again, with an option that was just typed
    if (state.failures.draft) return;
    await listModels(signal); // the name may have been taken since the page was drawn
    const [{ file }, options] = [present(state.draft), await checked(trainingOptions(state), signal)];
    if (!needsReview(state)) return fit(file, { ...options, promote: taken(state) ? false : null }, signal);
    update({ progress: { stage: "reviewing", fraction: 0 } });
    return { review: { found: await dryRun(file, options, signal), file, options } };
  });
}

/** @type {(promote: boolean | null) => void} */
function goOn(promote) {
  const { file, options } = present(state.review);
  start((signal) => fit(file, { ...options, promote }, signal));
}

part(["models", "name", "intent", "review", "busy", "cancelled"], (now) => {
  byId("train").textContent = needsReview(now) ? "Review the file" : "Train";
  byId("train").hidden = Boolean(now.review);
  for (const id of /** @type {const} */ (["training-controls", "use-demo", "close-training", "clear-training"]))
    byId(id).disabled = Boolean(now.busy.training);
  byId("cancelled").textContent = now.cancelled ? "The training was cancelled. The form is as you left it." : "";
});

part(["failures"], ({ failures }) => {
  const remedies = failures.training?.error.remedies ?? [];
  const bases = remedies.flatMap(({ option, value }) => (option === "add_to" && Number(value)) || []);
  /** @type {(base: number) => HTMLElement} */
  const offer = (base) =>
    button(`Add to version ${base}`, () => {
      update({ base });
      submit();
    });
  byId("parents").replaceChildren(...bases.sort((a, b) => a - b).map(offer));
});

part(["progress", "busy"], ({ progress, busy }) => {
  const box = byId("progress");
  const appears = box.hidden && busy.training;
  if (!busy.training && box.contains(document.activeElement)) byId("training-title").focus({ preventScroll: true });
  box.hidden = !busy.training;
  if (appears) box.focus(); // the button that had the focus is disabled now
  if (!progress) return;
  byId("stage").textContent = `${progress.stage[0].toUpperCase()}${progress.stage.slice(1)}…`;
  byId("fraction").value = progress.fraction;
});

part(["review"], (now) => {
  byId("review").hidden = !now.review;
  if (!now.review) return;
  const { found } = now.review;
  const stops = found.findings.some((finding) => finding.stops);
  byId("review-content").replaceChildren(...reviewContent(found, true));
  byId("review-outcome").textContent = [
    found.findings.length ? "Nothing is stored yet." : "Nothing in it looks doubtful.",
    stops && "If you go on anyway, the new version goes live whatever its accuracy.",
  ]
    .filter(Boolean)
    .join(" ");
  byId("go-on").textContent = stops ? "Go on anyway" : isAdding(now) ? "Add and train" : "Replace and train";
  byId("go-on").className = stops ? "" : "primary";
  byId("go-on").onclick = () => goOn(stops || null);
  byId("go-beside").hidden = !stops;
  byId("review").focus({ preventScroll: true });
  requestAnimationFrame(() => bringIntoView(byId("review"))); // once the progress bar above it has gone
});

byId("training-form").onsubmit = (event) => {
  event.preventDefault();
  submit();
};
byId("go-beside").onclick = () => goOn(false);
byId("go-back").onclick = () => {
  reconsider();
  byId("train").focus();
};
byId("cancel").onclick = ({ detail: clicks }) => {
  if (clicks > 1) return; // the second of a double click, which lands here once the page has scrolled
  abandon("training");
  update({ cancelled: true });
};
byId("use-demo").onclick = () =>
  start(async (signal) => fit(new File([await (await call("GET", "static/demo.csv")).blob()], "demo.csv"), {}, signal));
addEventListener("beforeunload", (event) => (state.busy.training || state.busy.corrections) && event.preventDefault());
