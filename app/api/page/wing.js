// A wing over the mean shape of its class, with the landmarks that differ most.

import { element, paragraph, percent, present } from "./dom.js";
import { offerAsSvg } from "./figures.js";
import { draw, plain, shortened } from "./plots.js";

const MARKED_LANDMARKS = 3;
const [MEAN, WING, MARKED] = ["#8c959f", "#1f2933", "#c4001a"]; // none is a class's colour

/**
 * Fills the box with an empty figure, and gives the function that draws a wing there, or hides it.
 * @type {(box: HTMLElement, name: string) => (version: Version | null, found?: Alignment | null, at?: number) => void}
 */
export function wingFigure(box, name) {
  const plot = element("div", {
    className: "plot wing",
    role: "img",
    ariaLabel: "The wing over its class's mean shape",
  });
  const caption = paragraph("quiet");
  box.append(plot, caption);
  offerAsSvg(plot, name);
  return (version, found, at = 0) => {
    const wing = found?.wings[at];
    box.hidden = !wing?.landmarks.some(Boolean);
    if (box.hidden || !wing || !version) return Plotly.purge(plot);
    const names = landmarkNames(version);
    const marked = wing.distances
      .flatMap((distance, landmark) => (distance === null ? [] : [{ landmark, distance }]))
      .sort((a, b) => b.distance - a.distance)
      .slice(0, MARKED_LANDMARKS);
    const mean = /** @type {Point[]} */ (found.means[wing.label]).map((point) => asItLay(wing, point));
    drawWing(plot, wing, mean, names, new Set(marked.map(({ landmark }) => landmark)));
    const worst = marked.map(({ landmark, distance }) => `${names[landmark]} (${percent(distance)})`);
    caption.textContent = `Furthest from the mean of ${wing.label}, as a share of the wing's centroid size: landmarks ${worst.join(", ")}.`;
  };
}

/** @type {(wing: AlignedWing, point: Point) => Point} */
function asItLay({ mirrored, angle }, [x, aligned]) {
  const [y, cos, sin] = [mirrored ? -aligned : aligned, Math.cos(angle), Math.sin(angle)];
  return [x * cos - y * sin, x * sin + y * cos];
}

/**
 * The number in a coordinate's name, where that tells the landmarks apart.
 * @type {(version: Version) => string[]}
 */
function landmarkNames({ features, transform }) {
  const names = present(transform.shape).x.map((at) => features[at].name);
  const numbers = names.map((name) => name.match(/0*(\d+)/)?.[1] ?? name);
  return new Set(numbers).size === names.length ? numbers : names;
}

/**
 * The landmarks on the convex hull, once around. A file does not say which of them the veins join.
 * @type {(points: Point[]) => number[]}
 */
function outline(points) {
  /** @type {(a: Point, b: Point, c: Point) => boolean} */
  const turnsLeft = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]);
  /** @type {(order: number[]) => number[]} */
  const chain = (order) => {
    /** @type {number[]} */
    const kept = [];
    for (const next of order) {
      while (kept.length > 1 && !turnsLeft(points[kept[kept.length - 2]], points[kept[kept.length - 1]], points[next]))
        kept.pop();
      kept.push(next);
    }
    return kept;
  };
  const acrossThePage = [...points.keys()].sort((a, b) => points[a][0] - points[b][0]);
  return [...chain(acrossThePage), ...chain(acrossThePage.toReversed())];
}

/** @type {(plot: Plot, wing: AlignedWing, mean: Point[], names: string[], marked: Set<number>) => void} */
function drawWing(plot, wing, mean, names, marked) {
  const own = /** @type {(Point | null)[]} */ (wing.landmarks).map((point) => point && asItLay(wing, point));
  /** @type {(points: (Point | null)[], style: object) => object} */
  const trace = (points, style) => ({
    x: points.map((point) => point?.[0] ?? null),
    y: points.map((point) => point?.[1] ?? null),
    mode: "lines",
    hoverinfo: "skip",
    showlegend: false,
    cliponaxis: false,
    ...style,
  });
  const around = outline(mean);
  const colours = names.map((_, at) => (marked.has(at) ? MARKED : WING));
  const traces = [
    trace(
      around.map((at) => mean[at]),
      { fill: "toself", fillcolor: "#eceeef", line: { color: MEAN, width: 1 } },
    ),
    trace(
      around.map((at) => own[at]),
      { connectgaps: true, line: { color: WING, width: 1 } },
    ),
    trace(
      [...marked].flatMap((at) => [mean[at], own[at], null]),
      { line: { color: MARKED, width: 2 } },
    ),
    trace(mean, {
      name: plain(`Mean of ${shortened(wing.label, 28)}`),
      showlegend: true,
      mode: "markers",
      marker: { symbol: "circle-open", size: 9, color: "#59636e" },
    }),
    trace(own, { name: "This wing", showlegend: true, mode: "markers", marker: { size: 5, color: WING } }),
    trace(own, {
      mode: "markers+text",
      text: names.map(plain),
      textposition: "top center",
      textfont: { color: colours, size: names.map((_, at) => (marked.has(at) ? 14 : 10)) },
      marker: { color: colours, size: names.map((_, at) => (marked.has(at) ? 8 : 5)) },
    }),
  ];
  draw(plot, traces, {
    xaxis: { visible: false },
    yaxis: { visible: false, scaleanchor: "x" },
    showlegend: true,
    legend: { orientation: "h", y: 0, yanchor: "top", itemclick: false, itemdoubleclick: false },
  });
}
