// What all plots share.

import { present } from "./dom.js";

/**
 * Plotly reads markup in any text that it is given.
 * @type {(text: string) => string}
 */
export const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/**
 * Cut in the middle, since names of one genus differ at the end.
 * @type {(text: string, length: number) => string}
 */
export function shortened(text, length) {
  const letters = [...text];
  if (letters.length <= length) return text;
  const head = Math.floor(length / 3);
  return `${letters.slice(0, head).join("")}…${letters.slice(head + 1 - length).join("")}`;
}

/**
 * Without a first word that all share, such as one genus, and cut so that no two come out alike.
 * @type {(names: string[], length: number) => string[]}
 */
export function shortNames(names, length) {
  const shared = names[0].match(/^[^ _]+[ _]/)?.[0] ?? "";
  const droppable = names.every((name) => name.startsWith(shared) && name.length > shared.length + 3);
  const whole = droppable ? names.map((name) => name.slice(shared.length)) : names;
  // A remark in brackets, such as a Latin name, is the first to go.
  const cut = whole.map((name) =>
    shortened(name.length > length ? name.replace(/(?<=\S)\s*\(.*\)$/, "") : name, length),
  );
  const alike = Map.groupBy(whole.keys(), (at) => cut[at]);
  return cut.map((text, at) => {
    const others = present(alike.get(text)).filter((other) => other !== at);
    if (!others.length) return text;
    const letters = [...whole[at]];
    /** @type {(other: number) => number} */
    const parting = (other) => [...whole[other], null].findIndex((letter, position) => letter !== letters[position]);
    const start = Math.max(0, Math.max(...others.map(parting)) - Math.floor(length / 3));
    return `${start ? "…" : ""}${letters.slice(start, start + length - 2).join("")}${start + length - 2 < letters.length ? "…" : ""}`;
  });
}

/** @type {(title: string, more: object) => object} */
export const axis = (title, more) => ({
  title: { text: plain(title), standoff: 8 },
  automargin: true,
  zeroline: false,
  tickformat: "~g", // by default 0.0005 g would read 500µ
  gridcolor: "#eceeef",
  ...more,
});

/**
 * For a logarithmic axis of so many powers of ten. Plotly's own ticks, at every digit, would collide.
 * @type {(decades: number) => object}
 */
export const logTicks = (decades) => (decades <= 1 ? {} : { dtick: decades < 2.5 ? "D2" : Math.ceil(decades / 6) });

/** @type {(target: HTMLElement, traces: object[], layout: object) => Promise<unknown>} */
export function draw(target, traces, layout) {
  const common = {
    margin: { l: 8, r: 8, t: 8, b: 8 },
    font: { family: "system-ui, sans-serif", size: 12, color: "#1f2933" },
    hoverlabel: { bgcolor: "white", font: { color: "#1f2933" } },
    showlegend: false,
    dragmode: false, // a finger on a plot scrolls the page
  };
  return Plotly.react(
    target,
    traces,
    { ...common, ...layout },
    { displayModeBar: false, responsive: true, doubleClickDelay: 1 },
  );
}
