// Building the page. Text always goes in as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
export const counted = (count) => count.toLocaleString("en");
export const withUnit = ({ name, unit }) => (unit ? `${name} (${unit})` : name);
export const numberCell = (text) => element("td", { className: "number" }, text);
export const badge = (text) => element("span", { className: "badge" }, text);

export function shareBar(name, share) {
  const fill = element("div");
  fill.style.width = `${100 * share}%`;
  const track = element("div", { className: "track" }, fill);
  return element("div", { className: "share" }, element("span", {}, name), percent(share), track);
}

const latest = new Map();

/** Runs `work`, showing its failure in the element `errorId`. A later call for that element aborts it. */
export async function attempt(errorId, work) {
  abandon(errorId);
  const controller = new AbortController();
  latest.set(errorId, controller);
  try {
    await work(controller.signal);
  } catch (error) {
    if (!controller.signal.aborted) byId(errorId).textContent = error.message;
  }
}

export function abandon(errorId) {
  latest.get(errorId)?.abort();
  byId(errorId).textContent = "";
}

/** Calls `receive` with each file that is picked in `input` or dropped on its label. */
export function onFile(input, receive) {
  const zone = input.closest(".drop");
  // Emptied first, so that picking the same file again after mending it counts as a change.
  input.onclick = () => (input.value = "");
  input.onchange = () => input.files.length && receive(input.files[0]);
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    zone.classList.remove("over");
    input.files = event.dataTransfer.files;
    input.onchange();
  };
}

// A file that misses its target must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
