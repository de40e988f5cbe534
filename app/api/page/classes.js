// How each class fares: its figures, its mix-ups and the confusion matrix, and finding one among many.

import { byId, counted, percent, present, searchFields, setValue } from "./dom.js";
import { offerAsSvg } from "./figures.js";
import { matches } from "./map.js";
import { axis, draw, plain, shortNames } from "./plots.js";
import { part, state, update } from "./state.js";
import { fillTable } from "./tables.js";

const READABLE_CLASSES = 16;
const LISTED_MIX_UPS = 100;

part(["version", "search", "width"], ({ version, search }) => {
  const evaluation = version?.evaluation;
  byId("held-out").hidden = !evaluation;
  for (const input of searchFields()) setValue(input, search);
  if (!evaluation) return;
  const { classes } = evaluation;
  const order = [...classes.keys()].sort((a, b) => classes[b].count - classes[a].count);
  const found = order.filter((index) => matches(classes[index].label, search));
  showClasses(evaluation, found);
  const areMany = classes.length > READABLE_CLASSES;
  const worst = areMany ? mixUps(evaluation, new Set(found)) : [];
  showMixUps(evaluation, worst);
  // What was searched for comes first, and then the classes of the worst mix-ups.
  const first = [...(search ? found : []), ...worst.flatMap(({ from, to }) => [from, to])];
  showConfusion(evaluation, [...new Set([...first, ...order])]);
  const which = areMany ? ", of the classes that are mixed up most" : "";
  byId("confusion-caption").textContent = `Held-out specimens${which}. Darker is a larger share of the row.`;
});

for (const input of searchFields()) {
  input.oninput = () => {
    const { classes } = present(state.version);
    const found = classes.flatMap((name, index) => (matches(name, input.value) ? [index] : []));
    const exact = found.find((index) => classes[index].length === input.value.trim().length);
    update({ search: input.value, picked: exact ?? (found.length === 1 ? found[0] : null) });
  };
}
offerAsSvg(byId("confusion"), "confusion matrix");

/**
 * Those that concern these classes, the worst first.
 * @type {(evaluation: Evaluation, concerned: Set<number>) => MixUp[]}
 */
function mixUps({ confusion }, concerned) {
  /** @type {(from: number, to: number) => boolean} */
  const counts = (from, to) => from !== to && (concerned.has(from) || concerned.has(to));
  return confusion
    .flatMap((row, from) => row.flatMap((count, to) => (count && counts(from, to) ? [{ from, to, count }] : [])))
    .sort((a, b) => b.count - a.count)
    .slice(0, LISTED_MIX_UPS);
}

/** @type {(evaluation: Evaluation, worst: MixUp[]) => void} */
function showMixUps({ classes }, worst) {
  /** @type {TableColumn<MixUp>[]} */
  const columns = [
    { title: "True class", of: ({ from }) => classes[from].label },
    { title: "Named as", of: ({ to }) => classes[to].label },
    {
      title: "Specimens",
      kind: "number",
      of: ({ from, count }) => `${counted(count)} of ${counted(classes[from].count)}`,
    },
  ];
  byId("mix-ups").parentElement.hidden = !worst.length;
  byId("confusion-title").textContent = worst.length ? "The worst mix-ups" : "Confusion matrix";
  fillTable(byId("mix-ups"), columns, worst);
}

/** @type {(evaluation: Evaluation, found: number[]) => void} */
function showClasses({ classes, confusion }, found) {
  /** @type {(index: number) => string} */
  function takenFor(index) {
    const mistakes = confusion[index].with(index, 0);
    const most = Math.max(...mistakes);
    return most ? `${classes[mistakes.indexOf(most)].label} (${counted(most)})` : "–";
  }
  /** @type {TableColumn<number>[]} */
  const columns = [
    { title: "Class", kind: "name", of: (index) => classes[index].label },
    { title: "Held out", kind: "number", of: (index) => counted(classes[index].count) },
    { title: "Recall", kind: "number", of: (index) => percent(classes[index].recall) },
    { title: "Precision", kind: "number", of: (index) => percent(classes[index].precision) },
    { title: "Most often taken for", of: takenFor },
  ];
  byId("no-class").hidden = found.length > 0;
  fillTable(byId("classes"), columns, found);
}

/** @type {(evaluation: Evaluation, order: number[]) => void} */
function showConfusion({ classes, confusion }, order) {
  const target = byId("confusion");
  const kept = order.slice(0, READABLE_CLASSES);
  const names = shortNames(
    classes.map(({ label }) => label),
    target.clientWidth < 450 ? 14 : 22,
  );
  const groups = kept.map((index) => ({ name: names[index], full: classes[index].label, members: [index] }));
  const rest = order.slice(kept.length);
  if (rest.length) groups.push({ name: `${rest.length} others`, full: "another class", members: rest });

  /** @type {(values: number[]) => number} */
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  /** @type {(from: { members: number[] }, to: { members: number[] }) => number} */
  const between = (from, to) => sum(from.members.map((row) => sum(to.members.map((column) => confusion[row][column]))));
  // The rest gets a column but no row: a row would show its mix-ups as right answers.
  const rows = groups.slice(0, kept.length);
  const counts = rows.map((from) => groups.map((to) => between(from, to)));
  /** @type {(shown: { name: string }[]) => object} */
  const ticks = (shown) => ({
    tickvals: [...shown.keys()],
    ticktext: shown.map(({ name }) => plain(name)),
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
    texttemplate: "%{text}",
    textfont: { size: target.clientWidth < 450 ? 8 : 11 },
    hovertext: counts.map((row, y) =>
      row.map((count, x) => plain(`${rows[y].full} named ${groups[x].full}: ${count}`)),
    ),
    hoverinfo: "text",
    zmin: 0,
    zmax: 1,
    colorscale: [
      [0, "#f6f8fa"],
      [1, "#00629b"],
    ],
    showscale: false,
    xgap: 1,
    ygap: 1,
  };
  draw(target, [matrix], {
    xaxis: axis("Named as", { ...ticks(groups), tickangle: groups.length > 3 ? -90 : "auto" }),
    yaxis: axis("True class", { ...ticks(rows), autorange: "reversed" }),
    height: target.clientHeight,
  });
}
