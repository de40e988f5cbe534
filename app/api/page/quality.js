// How far to trust a version: its accuracy, its notes and its loss.

import { byId, counted, paragraph, percent, shareBar } from "./dom.js";
import { noteItems } from "./options.js";
import { offerAsSvg } from "./figures.js";
import { axis, draw, logTicks } from "./plots.js";
import { part } from "./state.js";

part(["version", "history"], ({ version, history }) => {
  if (!version) return;
  byId("notes").replaceChildren(...noteItems(version.notes));
  byId("accuracy").replaceChildren(...accuracy(version.evaluation));
  showLoss(version, history);
});

/** @type {(evaluation: Evaluation | null) => Content[]} */
function accuracy(evaluation) {
  if (!evaluation) return ["This version was not cross-validated, so its accuracy is unknown."];
  const [low, high] = evaluation.interval.map(percent);
  const method = `Measured on ${counted(evaluation.rows)} specimens, each held out of training in turn.`;
  return [
    shareBar("Held-out accuracy", evaluation.accuracy),
    evaluation.elsewhere ? shareBar("With whole sources held out", evaluation.elsewhere.accuracy) : "",
    shareBar("Always naming the commonest class", evaluation.baseline),
    shareBar("With every class counting equally", evaluation.balanced_accuracy),
    paragraph("quiet", `${method} The accuracy's 95% interval is ${low} to ${high}.`),
  ];
}

/** @type {(version: Version, history: Iterate[]) => void} */
function showLoss(version, history) {
  const curve = {
    x: history.map((entry) => entry.iteration),
    y: history.map((entry) => entry.loss),
    mode: history.length > 60 ? "lines" : "lines+markers",
    line: { color: "#0072b2" },
    hovertemplate: "Iteration %{x}: %{y:.6g}<extra></extra>",
  };
  const decades = Math.log10(Math.max(...curve.y) / Math.min(...curve.y));
  const steep = Number.isFinite(decades) && decades > 1.3;
  draw(byId("loss"), [curve], {
    xaxis: axis("Iteration", Math.max(...curve.x) < 10 ? { dtick: 1 } : {}),
    yaxis: axis("Loss", steep ? { type: "log", ...logTicks(decades) } : { rangemode: "tozero" }),
  });
  const ending = version.converged ? "It converged at" : "It did not converge, and stopped at";
  byId("loss-caption").textContent = `${ending} a loss of ${version.loss.toPrecision(4)}.`;
}

offerAsSvg(byId("loss"), "loss");
