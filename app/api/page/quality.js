// How good a version is: accuracy, notes, loss, the confusion matrix and each class's figures.

import { byId, counted, element, numberCell, percent, shareBar } from "./dom.js";
import { axis, distinctParts, draw, plain, shortened } from "./plots.js";

const READABLE_CLASSES = 15;

export function showQuality(version, history) {
  const { evaluation } = version;
  byId("notes").replaceChildren(...version.notes.map((note) => element("li", {}, note)));
  byId("held-out").hidden = !evaluation;
  showLoss(version, history);
  if (!evaluation) {
    byId("accuracy").replaceChildren("This version was not cross-validated, so its accuracy is unknown.");
    return;
  }

  const [low, high] = evaluation.interval.map(percent);
  const method = `Measured on ${counted(evaluation.rows)} specimens, each held out of training in turn.`;
  byId("accuracy").replaceChildren(
    shareBar("Held-out accuracy", evaluation.accuracy),
    shareBar("Always naming the commonest class", evaluation.baseline),
    shareBar("With every class counting equally", evaluation.balanced_accuracy),
    element("p", { className: "quiet" }, `${method} The accuracy's 95% interval is ${low} to ${high}.`),
  );

  const order = [...evaluation.classes.keys()].sort((a, b) => evaluation.classes[b].count - evaluation.classes[a].count);
  byId("classes").replaceChildren(...order.map((index) => classRow(evaluation, index)));
  byId("all-classes-picker").hidden = order.length <= READABLE_CLASSES;
  byId("all-classes").onchange = () => showConfusion(evaluation, order);
  showConfusion(evaluation, order);
}

function classRow({ classes, confusion }, index) {
  const { label, count, recall, precision } = classes[index];
  const mistakes = confusion[index].with(index, 0);
  const most = Math.max(...mistakes);
  const takenFor = most ? `${classes[mistakes.indexOf(most)].label} (${counted(most)})` : "–";
  const figures = [counted(count), percent(recall), percent(precision)].map(numberCell);
  return element("tr", {}, element("td", {}, label), ...figures, element("td", {}, takenFor));
}

function showLoss(version, history) {
  const curve = {
    x: history.map((entry) => entry.iteration),
    y: history.map((entry) => entry.loss),
    mode: history.length > 60 ? "lines" : "lines+markers",
    line: { color: "#0072b2" },
    hovertemplate: "Iteration %{x}: %{y:.6g}<extra></extra>",
  };
  const steep = Math.min(...curve.y) > 0 && Math.max(...curve.y) > 20 * Math.min(...curve.y);
  draw(byId("loss"), [curve], {
    xaxis: axis("Iteration", curve.x.at(-1) < 10 ? { dtick: 1 } : {}),
    yaxis: axis("Loss", steep ? { type: "log" } : { rangemode: "tozero" }),
  });
  const ending = version.converged ? "It converged at" : "It did not converge, and stopped at";
  byId("loss-caption").textContent = `${ending} a loss of ${version.loss.toPrecision(4)}.`;
}

function showConfusion({ classes, confusion }, order) {
  const kept = byId("all-classes").checked ? order : order.slice(0, READABLE_CLASSES);
  const names = distinctParts(classes.map(({ label }) => label));
  const groups = kept.map((index) => ({ name: names[index], members: [index] }));
  const rest = order.slice(kept.length);
  if (rest.length) groups.push({ name: `${rest.length} others`, members: rest });

  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const between = (from, to) => sum(from.members.map((row) => sum(to.members.map((column) => confusion[row][column]))));
  // The rest gets a column but no row: a row would show its mix-ups as right answers.
  const rows = groups.slice(0, kept.length);
  const counts = rows.map((from) => groups.map((to) => between(from, to)));
  const target = byId("confusion");
  const readable = groups.length <= READABLE_CLASSES + 1;
  const ticks = (shown) => ({
    tickvals: readable ? [...shown.keys()] : [],
    ticktext: shown.map(({ name }) => plain(shortened(name, target.clientWidth < 450 ? 12 : 22))),
    tickfont: { size: 11 },
    ticks: "",
    showgrid: false,
  });
  target.style.height = `min(${Math.min(30, 9 + 2 * rows.length)}rem, 110vw)`;
  const matrix = {
    type: "heatmap",
    z: counts.map((row) => {
      const total = sum(row) || 1;
      return row.map((count) => count / total);
    }),
    text: counts.map((row) => row.map((count) => (count ? String(count) : ""))),
    texttemplate: readable ? "%{text}" : "",
    textfont: { size: target.clientWidth < 450 ? 8 : 11 },
    hovertext: counts.map((row, y) => row.map((count, x) => plain(`${rows[y].name} named ${groups[x].name}: ${count}`))),
    hoverinfo: "text",
    zmin: 0,
    zmax: 1,
    colorscale: [[0, "#f6f8fa"], [1, "#00629b"]],
    showscale: false,
    xgap: Number(readable),
    ygap: Number(readable),
  };
  draw(target, [matrix], {
    xaxis: axis("Named as", { ...ticks(groups), tickangle: groups.length > 3 ? -90 : "auto" }),
    yaxis: axis("True class", { ...ticks(rows), autorange: "reversed" }),
    height: target.clientHeight,
  });
}
