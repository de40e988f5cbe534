// How each class fares: its figures and the confusion matrix, and finding one among many.

import { byId, cell, counted, element, numberCell, percent, present, searchFields, setValue } from "./dom.js";
import { matches } from "./map.js";
import { axis, draw, plain, shortNames } from "./plots.js";
import { part, state, update } from "./state.js";

const READABLE_CLASSES = 15;

part(["version", "search", "allClasses", "width"], ({ version, search, allClasses }) => {
  const evaluation = version?.evaluation;
  byId("held-out").hidden = !evaluation;
  for (const input of searchFields()) setValue(input, search);
  if (!evaluation) return;
  const { classes } = evaluation;
  const order = [...classes.keys()].sort((a, b) => classes[b].count - classes[a].count);
  const found = order.filter((index) => matches(classes[index].label, search));
  const none = element("tr", {}, element("td", { colSpan: 5 }, "No class has that in its name."));
  byId("classes").replaceChildren(...(found.length ? found.map((index) => classRow(evaluation, index)) : [none]));
  byId("all-classes").parentElement.hidden = order.length <= READABLE_CLASSES;
  byId("all-classes").checked = allClasses;
  // What was searched for comes first, and then what it is taken for.
  /** @type {(index: number) => number} */
  const mixUps = (index) => (search ? found.reduce((total, row) => total + evaluation.confusion[row][index], 0) : 0);
  const others = order.filter((index) => !found.includes(index)).sort((a, b) => mixUps(b) - mixUps(a));
  showConfusion(evaluation, [...found, ...others], allClasses);
});

for (const input of searchFields()) {
  input.oninput = () => {
    const { classes } = present(state.version);
    const found = classes.flatMap((name, index) => (matches(name, input.value) ? [index] : []));
    const exact = found.find((index) => classes[index].length === input.value.trim().length);
    update({ search: input.value, picked: exact ?? (found.length === 1 ? found[0] : null) });
  };
}
byId("all-classes").onchange = () => update({ allClasses: byId("all-classes").checked });

/** @type {(evaluation: Evaluation, index: number) => HTMLElement} */
function classRow({ classes, confusion }, index) {
  const { label, count, recall, precision } = classes[index];
  const mistakes = confusion[index].with(index, 0);
  const most = Math.max(...mistakes);
  const takenFor = most ? `${classes[mistakes.indexOf(most)].label} (${counted(most)})` : "–";
  const figures = [counted(count), percent(recall), percent(precision)].map(numberCell);
  return element("tr", {}, cell(label), ...figures, cell(takenFor));
}

/** @type {(evaluation: Evaluation, order: number[], allClasses: boolean) => void} */
function showConfusion({ classes, confusion }, order, allClasses) {
  const target = byId("confusion");
  const kept = allClasses ? order : order.slice(0, READABLE_CLASSES);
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
  const readable = groups.length <= READABLE_CLASSES + 1;
  /** @type {(shown: { name: string }[]) => object} */
  const ticks = (shown) => ({
    tickvals: readable ? [...shown.keys()] : [],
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
    texttemplate: readable ? "%{text}" : "",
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
    xgap: Number(readable),
    ygap: Number(readable),
  };
  draw(target, [matrix], {
    xaxis: axis("Named as", { ...ticks(groups), tickangle: groups.length > 3 ? -90 : "auto" }),
    yaxis: axis("True class", { ...ticks(rows), autorange: "reversed" }),
    height: target.clientHeight,
  });
}
