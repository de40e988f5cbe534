// Saving a plot as an SVG file.

import { element, present, save } from "./dom.js";
import { state } from "./state.js";

const WIDTH = 800; // whatever the screen's

/**
 * Puts a button below the plot. `key` gives traces for a legend that the page draws outside the plot.
 * @type {(plot: Plot, name: string, key?: () => object[]) => void}
 */
export function offerAsSvg(plot, name, key = () => []) {
  async function download() {
    const { model, version } = present(state.version);
    const entries = key();
    const drawn = present(plot.data).map((trace) => (entries.length ? { ...trace, showlegend: false } : trace));
    const layout = { ...plot.layout, ...(entries.length ? { showlegend: true } : {}) };
    const size = { width: WIDTH + (entries.length ? 200 : 0), height: Math.max(plot.clientHeight, 400) };
    const address = await Plotly.toImage({ data: [...drawn, ...entries], layout }, { format: "svg", ...size });
    const svg = decodeURIComponent(address.slice(address.indexOf(",") + 1));
    save(new Blob([svg], { type: "image/svg+xml" }), `${model}-${version}-${name.replaceAll(" ", "-")}.svg`);
  }
  const ariaLabel = `Download as SVG: ${name}`;
  plot.after(
    element("button", { type: "button", className: "link svg", ariaLabel, onclick: download }, "Download as SVG"),
  );
}
