// Naming classes on the map itself. Places are in cells of its grid.

import { plain, shortNames } from "./plots.js";

const MOST_NAMES = 14;
const LETTER_PIXELS = 8;
const LINE_PIXELS = 24;
const SMALLEST_REGION = 1 / 400; // of the map
const FEWEST_IN_A_CLUSTER = 5;
const PURITY = 0.75; // the share of a cluster's dots that are of its class

/** @type {(values: number[], share: number) => number} */
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))];

/**
 * The middle of each region, the largest first. `held` has a class for each cell that is coloured.
 * @type {(held: (number | null)[][], smallest: number) => Dot[]}
 */
function regionMiddles(held, smallest) {
  const cells = held.flatMap((row, y) => row.flatMap((index, x) => (index === null ? [] : { x, y, index })));
  return [...Map.groupBy(cells, ({ index }) => index).values()]
    .filter((region) => region.length >= smallest)
    .sort((a, b) => b.length - a.length)
    .map((region) => {
      const middleRow = region.filter(({ y }) => y === region[region.length >> 1].y);
      return middleRow[middleRow.length >> 1];
    });
}

/**
 * The top of each class's dots, if they keep to themselves. The largest comes first.
 * @type {(dots: Dot[]) => Dot[]}
 */
function clusterTops(dots) {
  const byClass = [...Map.groupBy(dots, ({ index }) => index)].sort(([, a], [, b]) => b.length - a.length);
  return byClass.flatMap(([index, own]) => {
    if (own.length < FEWEST_IN_A_CLUSTER) return [];
    const [across, up] = [own.map(({ x }) => x), own.map(({ y }) => y)];
    const [x, y] = [quantile(across, 0.5), quantile(up, 0.5)];
    const nearest = dots.toSorted((a, b) => Math.hypot(a.x - x, a.y - y) - Math.hypot(b.x - x, b.y - y));
    const alike = nearest.slice(0, own.length).filter((dot) => dot.index === index);
    return alike.length >= PURITY * own.length ? { x, y: quantile(up, 0.9), index } : [];
  });
}

/**
 * Annotations for the largest regions, wherever a name has room. A slice through many measurements can miss a
 * class whose dots stand well apart. That class has no region, so it is named above its dots, in a frame of its colour.
 * @type {(plot: Plot, classes: string[], map: MarkedMap, held: (number | null)[][], dots: Dot[], picked: number | null) => Cell[]}
 */
export function namesInPlace(plot, classes, map, held, dots, picked) {
  const [names, rows, columns] = [shortNames(classes, 24), held.length, held[0].length];
  const columnsPerLetter = (LETTER_PIXELS * columns) / plot.clientWidth;
  const rowsPerLine = (LINE_PIXELS * rows) / plot.clientHeight;
  /** @type {(index: number) => number} */
  const reach = (index) => ((names[index].length + 2) * columnsPerLetter) / 2;
  /**
   * Moved in from the edge, as far as its name needs.
   * @type {(place: Dot) => number}
   */
  const middle = ({ x, index }) => {
    const margin = Math.min(reach(index), columns / 2);
    return Math.round(Math.min(Math.max(x, margin), columns - 1 - margin));
  };
  /** @type {(one: Dot, other: Dot) => boolean} */
  const collide = (one, other) =>
    Math.abs(middle(one) - middle(other)) < reach(one.index) + reach(other.index) &&
    Math.abs(one.y - other.y) < rowsPerLine;

  const regions = regionMiddles(held, picked === null ? SMALLEST_REGION * rows * columns : 1);
  const clusters = map.borne_out ? clusterTops(dots) : [];
  /** @type {Dot[]} */
  const named = [];
  for (const place of [...regions, ...clusters].filter(({ index }) => picked === null || index === picked)) {
    if (!named.some((other) => other.index === place.index || collide(other, place))) named.push(place);
  }
  return named.slice(0, MOST_NAMES).map((place) => {
    const { y, index } = place;
    const isCluster = clusters.includes(place);
    return {
      text: plain(names[index]),
      x: middle(place),
      y,
      xanchor: "center",
      yanchor: isCluster && y < rows - rowsPerLine ? "bottom" : "middle",
      showarrow: false,
      bgcolor: "rgba(255, 255, 255, 0.8)",
      ...(isCluster ? { bordercolor: map.marks[index].colour, yshift: 3 } : {}),
      font: { size: 11 },
    };
  });
}
