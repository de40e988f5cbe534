// A colour and a symbol for each class, so that colour is never the only difference.

import { present } from "./dom.js";

// Okabe and Ito's colours for colour-blind readers, with a darker yellow and a grey for their black.
export const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#4d4d4d", "#b8ab12"];
const SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "star", "hexagon", "pentagon"];
const SYMBOLS = [...SHAPES, ...SHAPES.map((shape) => `${shape}-open`)];
const GLYPHS = [..."●■▲◆▼★⬢⬟○□△◇▽☆⬡⬠"];

/**
 * `order` lists the classes, the most important first. Regions that touch get different colours.
 * @type {(order: number[], regions: number[][]) => Mark[]}
 */
function dealMarks(order, regions) {
  /** @type {Set<number>[]} */
  const neighbours = order.map(() => new Set());
  for (const [y, row] of regions.entries()) {
    for (const [x, here] of row.entries()) {
      for (const there of [row[x + 1], regions[y + 1]?.[x]]) {
        if (there === undefined || there === here) continue;
        neighbours[here].add(there);
        neighbours[there].add(here);
      }
    }
  }

  /** @type {Mark[]} */
  const marks = [];
  const uses = COLOURS.map(() => 0);
  for (const index of order) {
    const taken = new Set([...neighbours[index]].map((neighbour) => marks[neighbour]?.shade));
    const costs = uses.map((count, shade) => count + (taken.has(shade) ? order.length : 0));
    const shade = costs.indexOf(Math.min(...costs));
    const turn = uses[shade]++;
    // Every shape is used once with a colour before any is drawn open.
    const shape = ((shade + turn) % SHAPES.length) + (turn % SYMBOLS.length < SHAPES.length ? 0 : SHAPES.length);
    marks[index] = { shade, colour: COLOURS[shade], symbol: SYMBOLS[shape], glyph: GLYPHS[shape] };
  }
  return marks;
}

/**
 * Where there are colours enough, a class's position decides, so it keeps its colour in the next version too.
 * @type {(version: Version, map?: OrderedMap) => Mark[]}
 */
export function marksFor({ classes }, map) {
  const mustShare = map && classes.length > COLOURS.length;
  return mustShare ? dealMarks(map.order, map.regions) : dealMarks([...classes.keys()], []);
}

/**
 * For a figure other than the map, which may not have loaded.
 * @type {(now: State, label: string) => Mark}
 */
export function markOf({ version, marks }, label) {
  const shown = present(version);
  return (marks ?? marksFor(shown))[shown.classes.indexOf(label)];
}

/** @type {(colour: string, strength: number) => string} */
export function paler(colour, strength) {
  const channels = present(colour.match(/\w\w/g)).map((hex) => Math.round(255 - (255 - parseInt(hex, 16)) * strength));
  return `rgb(${channels})`;
}
