// Counting the catch in the file that was named: a chart, a table and a CSV.

import { call, fetchJson } from "./api.js";
import { fileCall, savedAs, shiftWarning } from "./batch.js";
import { bringIntoView, byId, counted, present, save, some } from "./dom.js";
import { offerAsSvg } from "./figures.js";
import { markOf } from "./marks.js";
import { noteItems } from "./options.js";
import { axis, draw, plain, shortNames, shortened } from "./plots.js";
import { attempt, part, state, update } from "./state.js";
import { fillTable } from "./tables.js";

const MOST_BARS = 20;
const MOST_GROUPS = 30;
const GROUPED_CLASSES = 6;
const ROW_PIXELS = 26;

/** @type {(by: string) => void} */
function count(by) {
  update({ by, count: null });
  attempt("count", async (signal) => ({
    count: await fetchJson("POST", "count", fileCall({ by: by || null }, signal)),
  }));
}

/** @type {(counts: ClassCount[]) => object} */
const withIntervals = (counts) => ({
  x: counts.map(({ count }) => count),
  error_x: {
    array: counts.map(({ count, interval }) => Math.max(0, interval[1] - count)),
    arrayminus: counts.map(({ count, interval }) => Math.max(0, count - interval[0])),
    thickness: 1.2,
    width: 3,
  },
  hovertext: counts.map((each) => plain(`${each.label}: ${each.count.toFixed(1)} (${each.interval.join(" to ")})`)),
  hoverinfo: "text",
});

/** @type {(names: string[], traces: object[], rowPixels: number, more?: object) => void} */
function drawRows(names, traces, rowPixels, more = {}) {
  const plot = byId("count-chart");
  const height = 110 + names.length * rowPixels;
  plot.style.height = `${height}px`;
  const rows = { tickvals: [...names.keys()], ticktext: names.map(plain), range: [names.length - 0.5, -0.5] };
  draw(plot, traces, {
    xaxis: axis("Estimated specimens", { rangemode: "tozero" }),
    yaxis: axis("", { ...rows, showgrid: false, ticklabelstandoff: 6 }),
    height,
    ...more,
  });
}

/** @type {(classes: ClassCount[], marks: Mark[], letters: number) => void} */
function drawWhole(classes, marks, letters) {
  const marker = { color: marks.map(({ colour }) => colour) };
  const bars = { type: "bar", orientation: "h", y: [...classes.keys()], marker };
  const labels = classes.map(({ label }) => label);
  drawRows(shortNames(labels, letters), [{ ...bars, ...withIntervals(classes) }], ROW_PIXELS);
}

/** @type {(classes: ClassCount[], marks: Mark[], groups: Group[], letters: number) => void} */
function drawGroups(classes, marks, groups, letters) {
  const traces = classes.map(({ label }, at) => ({
    name: plain(shortened(label, 30)),
    mode: "markers",
    y: groups.map((_, row) => row + (0.7 * (at + 0.5)) / classes.length - 0.35),
    marker: { color: marks[at].colour, symbol: marks[at].symbol, size: 8 },
    cliponaxis: false,
    ...withIntervals(groups.map((group) => present(group.classes.find((each) => each.label === label)))),
  }));
  const stripe = {
    type: "rect",
    xref: "paper",
    x0: 0,
    x1: 1,
    fillcolor: "#f6f6f3",
    line: { width: 0 },
    layer: "below",
  };
  const names = groups.map(({ value }) => shortened(value ?? "Not given", letters));
  drawRows(names, traces, ROW_PIXELS + 8 * classes.length, {
    showlegend: true,
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
    shapes: groups.flatMap((_, row) => (row % 2 ? [] : [{ ...stripe, y0: row - 0.5, y1: row + 0.5 }])),
  });
}

/** @type {(count: Count) => ClassCount[]} */
const commonestFirst = ({ classes }) => classes.toSorted((a, b) => b.count - a.count);

part(["batchResult", "by"], ({ batchResult, by }) => {
  const names = batchResult?.groupings ?? [];
  byId("counting").hidden = !batchResult;
  byId("count-by").parentElement.hidden = !names.length;
  byId("count-by").replaceChildren(new Option("The whole catch", ""), ...names.map((name) => new Option(name, name)));
  byId("count-by").value = by;
});

part(["count", "marks", "width"], (now) => {
  const { count } = now;
  byId("count").hidden = !count;
  if (!count) return Plotly.purge(byId("count-chart"));
  const [all, letters] = [commonestFirst(count), byId("count-chart").clientWidth < 450 ? 14 : 30];
  const shown = all.slice(0, count.groups ? GROUPED_CLASSES : MOST_BARS);
  const marks = shown.map(({ label }) => markOf(now, label));
  if (count.groups) drawGroups(shown, marks, count.groups.slice(0, MOST_GROUPS), letters);
  else drawWhole(shown, marks, letters);
  byId("count-caption").textContent = [
    "Each line is an interval that holds the true count nine times in ten.",
    shown.length < all.length && `The chart has the ${shown.length} commonest classes.`,
    (count.groups?.length ?? 0) > MOST_GROUPS && `It has the first ${MOST_GROUPS} groups, and the CSV has all.`,
    count.unfamiliar && `${some(count.unfamiliar, "unfamiliar row counts", "unfamiliar rows count")} for no class.`,
  ]
    .filter(Boolean)
    .join(" ");
});

part(["count"], ({ count }) => {
  if (!count) return;
  byId("count-title").textContent = `A catch of ${some(count.rows, "specimen")}${count.by ? `, by ${count.by}` : ""}`;
  byId("count-shift").replaceChildren(shiftWarning(count.shift?.detail));
  byId("count-notes").replaceChildren(...noteItems(count.notes));
  /** @type {TableColumn<ClassCount>[]} */
  const columns = [
    { title: "Class", kind: "name", of: (each) => each.label },
    { title: "In the whole catch", kind: "number", of: (each) => each.count.toFixed(1) },
    { title: "Interval", kind: "number", of: (each) => each.interval.map(counted).join(" to ") },
    { title: "Named so", kind: "number", of: (each) => counted(each.named) },
  ];
  fillTable(byId("counts"), columns, commonestFirst(count));
  bringIntoView(byId("count-title"));
});

offerAsSvg(byId("count-chart"), "counts");
byId("count-it").onclick = () => count(state.by);
byId("count-by").onchange = () => count(byId("count-by").value);
byId("download-counts").onclick = () =>
  attempt("count", async (signal) => {
    const request = { ...fileCall({ by: state.by || null }, signal), accept: "text/csv" };
    const name = savedAs("counts");
    save(await (await call("POST", "count", request)).blob(), name);
  });
