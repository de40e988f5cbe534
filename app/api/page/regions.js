// Drawing the decision regions, with the specimens on top.

import { present, withUnit } from "./dom.js";
import { namesInPlace } from "./map-names.js";
import { COLOURS, paler } from "./marks.js";
import { axis, draw, logTicks, plain, shortened } from "./plots.js";

const FILLS = [...[0.26, 0.09].flatMap((strength) => COLOURS.map((colour) => paler(colour, strength))), "white"];

/**
 * The geometry of a map, as docs/api.md gives it.
 * @type {(map: DecisionMap, value: number, at: number) => number}
 */
const offset = ({ floor, origin }, value, at) =>
  (floor[at] === null ? value : Math.log(Math.max(value, floor[at]))) - origin[at];

/** @type {(map: DecisionMap, along: Axis, values: (number | null)[]) => number | null} */
function placeOf(map, along, values) {
  if (along.feature !== null) return values[along.feature];
  if (!values.every((value) => value !== null)) return null;
  return values.reduce((sum, value, at) => sum + along.weights[at] * offset(map, value, at), 0);
}

/**
 * The features of the specimen that a point stands for.
 * @type {(map: DecisionMap, point: number[]) => number[]}
 */
export function valuesAt(map, point) {
  const axes = map.y ? [map.x, map.y] : [map.x];
  const coordinates = axes.map(({ feature }, at) => (feature === null ? point[at] : offset(map, point[at], feature)));
  return map.origin.map((origin, feature) => {
    const z = axes.reduce((sum, { moves }, at) => sum + coordinates[at] * moves[feature], origin);
    return (
      point[axes.findIndex((along) => along.feature === feature)] ?? (map.floor[feature] === null ? z : Math.exp(z))
    );
  });
}

/** @type {(map: DecisionMap) => (number | null)[][]} */
const dotPlaces = (map) =>
  map.specimens.map((row, position) => [
    placeOf(map, map.x, row),
    // With one feature there is no height, so the golden ratio spreads the points evenly.
    map.y ? placeOf(map, map.y, row) : ((position * 0.618) % 1) * 0.9 - 0.45,
  ]);

/**
 * The cell of each dot that lies within the axes. With one feature, a dot's height means nothing.
 * @type {(map: DecisionMap) => Dot[]}
 */
function dotCells(map) {
  const up = map.y;
  if (!up) return [];
  /** @type {(along: Axis, value: number | null) => number} */
  const step = (along, value) => along.values.findIndex((each) => each >= (value ?? Infinity));
  return dotPlaces(map)
    .map(([x, y], at) => ({ x: step(map.x, x), y: step(up, y), index: map.specimen_classes[at] }))
    .filter(({ x, y }) => x > 0 && y > 0);
}

/**
 * The point under a pointer, with the nearest dot within `reach` pixels. Null outside the axes.
 * @type {(plot: Plot, map: DecisionMap, pointer: MouseEvent, reach: number) => { point: number[], dot: number } | null}
 */
export function under(plot, map, { clientX, clientY }, reach) {
  const box = plot.querySelector(".nsewdrag")?.getBoundingClientRect();
  if (!box) return null;
  const sizes = [box.width, box.height];
  const pixels = [clientX - box.left, box.bottom - clientY];
  if (pixels.some((pixel, at) => pixel < 0 || pixel > sizes[at])) return null;
  const axes = [map.x, map.y];
  const ranges = axes.map(rangeOf);
  const perPixel = ranges.map(([low, high], at) => (high - low) / sizes[at]);
  const here = pixels.map((pixel, at) => ranges[at][0] + pixel * perPixel[at]);
  const distances = dotPlaces(map).map((place) =>
    Math.hypot(...place.map((value, at) => (onAxis(axes[at], value ?? Infinity) - here[at]) / perPixel[at])),
  );
  const point = here.map((value, at) => (axes[at]?.logarithmic ? 10 ** value : value));
  return { point, dot: distances.indexOf(Math.min(reach, ...distances)) };
}

/**
 * Where the axes are only a slice, a cell is drawn if the dots bear it out. Else it is, if it is familiar.
 * @type {(map: DecisionMap, x: number, y: number) => boolean}
 */
const holds = (map, x, y) => map.borne_out?.[y][x] ?? !map.unfamiliar[y][x];

/** @type {(plot: Plot, version: Version, map: MarkedMap, picked: number | null, answer: Named | null) => Promise<unknown>} */
export function drawRegions(plot, version, map, picked, answer) {
  const { marks } = map;
  const names = version.classes.map(plain);
  const heights = map.y?.values ?? [0];
  /** @type {(index: number) => boolean} */
  const faded = (index) => picked !== null && index !== picked;
  /** @type {<T>(value: (index: number, isHeld: boolean) => T) => T[][]} */
  const cells = (value) => map.regions.map((row, y) => row.map((index, x) => value(index, holds(map, x, y))));
  /** @type {(index: number, isHeld: boolean) => number} */
  const fill = (index, isHeld) =>
    !isHeld && map.borne_out ? FILLS.length - 1 : marks[index].shade + (isHeld && !faded(index) ? 0 : COLOURS.length);
  const doubt = map.borne_out ? " (by the axes alone)" : " (unfamiliar)";
  const regions = {
    type: "heatmap",
    x: map.x.values,
    y: heights,
    z: cells(fill),
    text: cells((index, isHeld) => names[index] + (isHeld ? "" : doubt)),
    hovertemplate: "Named %{text}<extra></extra>",
    zmin: 0,
    zmax: FILLS.length - 1,
    colorscale: FILLS.map((colour, position) => [position / (FILLS.length - 1), colour]),
    showscale: false,
  };
  const [classes, places] = [map.specimen_classes, dotPlaces(map)];
  const specimens = {
    type: "scatter",
    mode: "markers",
    x: places.map(([x]) => x),
    y: places.map(([, y]) => y),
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
  /** @type {(along: Axis, direction: string) => string} */
  const title = ({ feature }, direction) =>
    feature === null ? direction : shortened(withUnit(version.features[feature]), 50);
  const held = cells((index, isHeld) => (isHeld ? index : null));
  const inPlace = namesInPlace(plot, version.classes, map, held, dotCells(map), picked).map(({ x, y, ...rest }) => ({
    x: onAxis(map.x, map.x.values[x]),
    y: onAxis(map.y, heights[y]),
    ...rest,
  }));
  return draw(plot, [regions, specimens], {
    xaxis: scale(map.x, title(map.x, "Best separating direction")),
    yaxis: map.y ? scale(map.y, title(map.y, "Second best")) : { visible: false, range: rangeOf(null) },
    annotations: [...inPlace, ...(answer ? askedMark(map, answer.values) : [])],
    // After a tap, the label would stay and hide the mark.
    hovermode: matchMedia("(hover: none)").matches ? false : "closest",
    hoverdistance: 3,
  });
}

/**
 * Plotly takes ranges and annotations on a logarithmic axis as powers of ten.
 * @type {(along: Axis | null, value: number) => number}
 */
const onAxis = (along, value) => (along?.logarithmic ? Math.log10(value) : value);

/**
 * An annotation, since those are drawn above the regions' names and the specimens.
 * @type {(map: DecisionMap, values: (number | null)[]) => object[]}
 */
function askedMark(map, values) {
  const [across, up] = [map.x, map.y].map((along) => (along ? placeOf(map, along, values) : 0));
  if (across === null || up === null) return [];
  const [x, y] = [onAxis(map.x, across), onAxis(map.y, up)];
  return [{ x, y, text: "✖", showarrow: false, font: { size: 20, color: "black", shadow: "0 0 3px white" } }];
}

/** @type {(along: Axis | null) => number[]} */
const rangeOf = (along) =>
  along ? [along.values[0], present(along.values.at(-1))].map((value) => onAxis(along, value)) : [-0.5, 0.5];

/** @type {(along: Axis, title: string) => object} */
function scale(along, title) {
  const range = rangeOf(along);
  return axis(title, {
    type: along.logarithmic ? "log" : "linear",
    range,
    ...(along.logarithmic ? logTicks(range[1] - range[0]) : {}),
    showline: true,
    linecolor: "#dde1e4",
    mirror: true,
    showgrid: false,
    ticks: "outside",
  });
}
