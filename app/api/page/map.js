// The plot of decision regions: its axes, its legend, and what a click on it asks.

import { fetchJson, versionPath } from "./api.js";
import { byId, counted, element, present, searchFields, withUnit } from "./dom.js";
import { offerAsSvg } from "./figures.js";
import { marksFor } from "./marks.js";
import { nameSpecimen } from "./naming.js";
import { plain, shortened } from "./plots.js";
import { drawRegions, under, valuesAt } from "./regions.js";
import { attempt, part, state, update } from "./state.js";

const pickers = [byId("x-axis"), byId("y-axis")];
const FAIR_AGREEMENT = 0.7;
const [MOUSE_REACH, FINGER_REACH] = [6, 12]; // in pixels
const KEYED_CLASSES = 22; // as many as an SVG's legend has room for
const SEARCHED_CLASSES = 12; // fewer are found at a glance

/** @type {(name: string, search: string) => boolean} */
export const matches = (name, search) => name.toLowerCase().includes(search.trim().toLowerCase());

const allEntries = () => [...byId("legend").querySelectorAll("button")];
const legendEntries = () => allEntries().filter((entry) => !entry.hidden);

/** @type {(axes: number[] | null) => void} */
export function loadMap(axes) {
  update({ axes, map: null });
  attempt("map", async (signal) => {
    const version = present(state.version);
    /** @type {Options} */
    const options = axes ? { x: axes[0], y: axes[1] } : { separating: true };
    const map = await fetchJson("GET", `${versionPath(version)}/map`, { options, signal });
    const counts = version.classes.map(() => 0);
    for (const index of map.specimen_classes) counts[index]++;
    const order = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
    // With no specimens, there are no directions to give.
    const given = [map.x, map.y].flatMap((along) => along?.feature ?? []);
    // The first map settles the marks, so that another view does not recolour the classes.
    const marks = state.marks ?? marksFor(version, { ...map, order });
    return { axes: given.length ? given : null, map: { ...map, order, marks }, marks };
  });
}

/**
 * A dot is asked about as it was measured. Any other point is asked about as its region was.
 * @type {(place: { point: number[], dot: number }) => void}
 */
function askAbout({ point, dot }) {
  const map = present(state.map);
  const version = present(state.version);
  const count = version.features.length;
  /** @type {(value: number | null, at: number) => string} */
  const asTyped = (value, at) =>
    value === null ? "" : at < count ? String(value) : version.categories[at - count].values[value];
  if (dot >= 0) return nameSpecimen(map.specimen_cells[dot].map(asTyped), "dot");
  const values = valuesAt(map, point).map((value) => String(Number(value.toPrecision(6))));
  nameSpecimen([...values, ...map.categories.map((value) => value ?? "")], "region");
}

/** @type {(version: Version, map: DecisionMap) => string} */
function caption({ features, categories, data }, map) {
  const shown = map.specimens.length;
  const isSlice = features.length > 2 || categories.length > 0;
  const share = map.agreement ?? 0;
  const agreement = `${Math.floor(100 * share)}% of the dots lie in the region of the answer that they get`;
  return [
    !shown && "This version kept no specimens.",
    shown && shown < data.rows && `A sample of ${counted(shown)} of the ${counted(data.rows)} specimens.`,
    isSlice && "Each region is the answer for a specimen of which only the axes are known.",
    map.borne_out ? "It is coloured only where most dots nearby get that answer too." : "Pale areas are unfamiliar.",
    isSlice && shown && share < FAIR_AGREEMENT && `Two axes show only a part of this model: ${agreement}.`,
    isSlice && shown && "Classes that overlap here may differ in other ways.",
    "Click a dot for its own answer, or press a class to fade the others.",
  ]
    .filter(Boolean)
    .join(" ");
}

part(["version"], ({ version }) => {
  const features = version?.features ?? [];
  byId("axes").hidden = features.length <= 2;
  for (const picker of pickers) picker.replaceChildren(...features.map((feature) => new Option(withUnit(feature))));
  for (const input of searchFields())
    present(input.parentElement).hidden = !version || version.classes.length <= SEARCHED_CLASSES;
});

part(["version", "axes"], ({ axes }) => {
  byId("view").value = axes ? "features" : "separating";
  pickers.forEach((picker, at) => {
    picker.parentElement.hidden = !axes;
    picker.selectedIndex = axes?.[at] ?? at;
  });
});

part(["map"], ({ map, version }) => {
  byId("map-caption").textContent = map && version ? caption(version, map) : "";
  if (!map || !version) return byId("legend").replaceChildren();
  /** @type {(index: number) => HTMLElement} */
  const entry = (index) => {
    const glyph = element("span", { ariaHidden: "true" }, `${map.marks[index].glyph} `);
    glyph.style.color = map.marks[index].colour;
    const onclick = () => update({ picked: state.picked === index ? null : index });
    return element("button", { type: "button", value: String(index), onclick }, glyph, version.classes[index]);
  };
  byId("legend").replaceChildren(...map.order.map(entry));
});

part(["map", "picked", "search"], ({ version, picked, search }) => {
  for (const entry of allEntries()) {
    entry.ariaPressed = String(Number(entry.value) === picked);
    entry.hidden = !matches(present(version).classes[Number(entry.value)], search);
    entry.tabIndex = -1;
  }
  // One stop for Tab, however many classes there are. Arrow keys go between them.
  const stop = legendEntries().find((entry) => Number(entry.value) === picked) ?? legendEntries()[0];
  if (stop) stop.tabIndex = 0;
});

byId("legend").onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const entries = legendEntries();
  const at = entries.indexOf(/** @type {HTMLButtonElement} */ (event.target));
  const next = entries[(at + step + entries.length) % entries.length];
  entries[at].tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
};

part(["map", "picked", "answer", "width"], ({ version, map, picked, answer }) => {
  if (map && version) drawRegions(byId("map"), version, map, picked, answer);
  else Plotly.purge(byId("map"));
});

/** @type {PointerEvent | null} */
let pressed = null;

// Not Plotly's own click, which a tap sets off twice: as a touch, and as the mouse event that follows it.
byId("map").onpointerdown = (event) => {
  pressed = event.isPrimary && !event.button ? event : null;
};
addEventListener("pointercancel", () => {
  pressed = null;
});
addEventListener("pointerup", (event) => {
  const reach = event.pointerType === "mouse" ? MOUSE_REACH : FINGER_REACH;
  const stayed = pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) < reach;
  const place = stayed && state.map && under(byId("map"), state.map, event, reach);
  pressed = null;
  if (place) askAbout(place);
});

offerAsSvg(byId("map"), "decision regions", () => {
  const [{ order, marks }, { classes }] = [present(state.map), present(state.version)];
  return order.slice(0, KEYED_CLASSES).map((index) => ({
    name: plain(shortened(classes[index], 32)),
    x: [null],
    y: [null],
    mode: "markers",
    marker: { color: marks[index].colour, symbol: marks[index].symbol, size: 8 },
  }));
});

byId("view").onchange = () => loadMap(byId("view").value === "features" ? [0, 1] : null);
pickers.forEach((picker, at) => {
  picker.onchange = () => {
    const axes = present(state.axes);
    loadMap(axes[1 - at] === picker.selectedIndex ? axes.toReversed() : axes.with(at, picker.selectedIndex));
  };
});
