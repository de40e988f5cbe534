// The decision regions, with the specimens on top.

import { fetchJson } from "./api.js";
import { attempt, byId, counted, element, withUnit } from "./dom.js";
import { COLOURS, marksFor, paler } from "./marks.js";
import { axis, distinctParts, draw, plain, shortened } from "./plots.js";

const FILLS = [0.26, 0.09].flatMap((strength) => COLOURS.map((colour) => paler(colour, strength)));
const MAX_NAMED_REGIONS = 14;
const LETTER_PIXELS = 8;
const LINE_PIXELS = 24;

let version, map, marks, picked, asked, onPick;

/** `pick` is called with a value for each feature when the plot is clicked. */
export function showMap(shown, pick) {
  [version, onPick, map, asked] = [shown, pick, null, null];
  const pickers = [byId("x-axis"), byId("y-axis")];
  byId("axes").hidden = version.features.length <= 2;
  pickers.forEach((picker, position) => {
    picker.replaceChildren(...version.features.map((feature) => new Option(withUnit(feature))));
    picker.selectedIndex = position;
    picker.onchange = () => {
      const other = pickers[1 - position];
      if (other.selectedIndex === picker.selectedIndex) other.selectedIndex = [map.x, map.y][position].feature;
      load();
    };
  });
  return load();
}

export function markSpecimen(values) {
  asked = values;
  if (map) paint();
}

function load() {
  return attempt("map-error", async (signal) => {
    const [x, y] = [byId("x-axis").selectedIndex, byId("y-axis").selectedIndex];
    const path = `models/${version.model}/versions/${version.version}/map`;
    map = await fetchJson("GET", path, { options: { x, y: y < 0 ? null : y }, signal });
    const counts = version.classes.map(() => 0);
    for (const index of map.specimen_classes) counts[index]++;
    const order = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
    [marks, picked] = [marksFor(order, map.regions), null];
    byId("legend").replaceChildren(...order.map(legendEntry));
    byId("map-caption").textContent = caption();
    await paint();
    byId("map").removeAllListeners("plotly_click");
    byId("map").on("plotly_click", ({ points: [point] }) => {
      const values = [...map.medians];
      values[map.x.feature] = point.x;
      if (map.y) values[map.y.feature] = point.y;
      onPick(values);
    });
  });
}

function caption() {
  const [shown, all] = [map.specimens.length, version.data.rows];
  return [
    !shown ? "This version kept no specimens." : shown < all ? `A sample of ${counted(shown)} of the ${counted(all)} specimens.` : "",
    "Pale areas are unfamiliar to the model.",
    version.features.length > 2 ? "The other measurements are held at their medians." : "",
    "Press a class to pick it out.",
  ].join(" ");
}

function legendEntry(index) {
  const glyph = element("span", { ariaHidden: "true" }, `${marks[index].glyph} `);
  glyph.style.color = marks[index].colour;
  const button = element("button", { type: "button", ariaPressed: "false" }, glyph, version.classes[index]);
  button.onclick = () => {
    picked = picked === index ? null : index;
    for (const other of byId("legend").children) other.ariaPressed = String(other === button && picked !== null);
    paint();
  };
  return button;
}

function paint() {
  const names = version.classes.map(plain);
  const heights = map.y?.values ?? [0];
  const faded = (index) => picked !== null && index !== picked;
  const cells = (value) => map.regions.map((row, y) => row.map((index, x) => value(index, map.unfamiliar[y][x])));
  const regions = {
    type: "heatmap",
    x: map.x.values,
    y: heights,
    z: cells((index, unfamiliar) => marks[index].shade + (unfamiliar || faded(index) ? COLOURS.length : 0)),
    text: cells((index, unfamiliar) => names[index] + (unfamiliar ? " (unfamiliar)" : "")),
    hovertemplate: "Named %{text}<extra></extra>",
    zmin: 0,
    zmax: FILLS.length - 1,
    colorscale: FILLS.map((fill, position) => [position / (FILLS.length - 1), fill]),
    showscale: false,
  };
  const classes = map.specimen_classes;
  const specimens = {
    type: "scatter",
    mode: "markers",
    x: map.specimens.map((row) => row[map.x.feature]),
    // With one feature there is no height, so the golden ratio spreads the points evenly.
    y: map.specimens.map((row, position) => (map.y ? row[map.y.feature] : ((position * 0.618) % 1) * 0.9 - 0.45)),
    text: classes.map((index) => names[index]),
    hovertemplate: "A specimen of %{text}<extra></extra>",
    marker: {
      size: classes.map((index) => (index === picked ? 9 : classes.length > 500 ? 6 : 8)),
      color: classes.map((index) => marks[index].colour),
      symbol: classes.map((index) => marks[index].symbol),
      opacity: classes.map((index) => (faded(index) ? 0.1 : 0.85)),
      line: { width: 0.5 },
    },
  };
  return draw(byId("map"), [regions, specimens], {
    xaxis: scale(map.x),
    yaxis: map.y ? scale(map.y) : { visible: false, range: [-0.5, 0.5] },
    annotations: [...regionNames(heights), ...(asked ? [askedMark()] : [])],
    hovermode: "closest",
    hoverdistance: 3,
  });
}

// Plotly takes ranges and annotations on a logarithmic axis as powers of ten.
const onAxis = (along, value) => (along?.logarithmic ? Math.log10(value) : value);

/** An annotation, since those are drawn above the regions' names and the specimens. */
function askedMark() {
  const [x, y] = [map.x, map.y].map((along) => (along ? onAxis(along, asked[along.feature]) : 0));
  return { x, y, text: "✖", showarrow: false, font: { size: 20, color: "black", shadow: "0 0 3px white" } };
}

function scale(along) {
  const range = [along.values[0], along.values.at(-1)].map((value) => onAxis(along, value));
  const decades = along.logarithmic ? range[1] - range[0] : 0;
  return axis(shortened(withUnit(version.features[along.feature]), 50), {
    type: along.logarithmic ? "log" : "linear",
    range,
    ...(decades > 1 && decades < 3 ? { dtick: "D2" } : {}), // at 1, 2 and 5, where every digit would collide
    showgrid: false,
    ticks: "outside",
  });
}

/** Names the largest familiar regions in place, wherever a name has room. */
function regionNames(heights) {
  const areas = distinctParts(version.classes).map((name, index) => ({ name, index, cells: [] }));
  map.regions.forEach((row, y) =>
    row.forEach((index, x) => map.unfamiliar[y][x] || areas[index].cells.push({ x, y })),
  );
  const columns = map.x.values.length;
  const columnsPerLetter = (LETTER_PIXELS * columns) / byId("map").clientWidth;
  const rowsPerLine = (LINE_PIXELS * heights.length) / byId("map").clientHeight;

  const smallest = (columns * heights.length) / 400;
  const named = [];
  for (const { name, index, cells } of areas.sort((a, b) => b.cells.length - a.cells.length)) {
    if (picked === null ? cells.length < smallest : index !== picked || !cells.length) continue;
    const middleRow = cells.filter(({ y }) => y === cells[cells.length >> 1].y);
    const { x, y } = middleRow[middleRow.length >> 1];
    const text = shortened(name, 24);
    const reach = ((text.length + 2) * columnsPerLetter) / 2;
    const collides = (other) => Math.abs(other.x - x) < other.reach + reach && Math.abs(other.y - y) < rowsPerLine;
    if (!named.some(collides)) named.push({ text, x, y, reach });
  }
  return named.slice(0, MAX_NAMED_REGIONS).map(({ text, x, y, reach }) => ({
    text: plain(text),
    x: onAxis(map.x, map.x.values[x]),
    y: onAxis(map.y, heights[y]),
    xanchor: x < reach ? "left" : x > columns - reach ? "right" : "center",
    showarrow: false,
    bgcolor: "rgba(255, 255, 255, 0.8)",
    font: { size: 11 },
  }));
}
