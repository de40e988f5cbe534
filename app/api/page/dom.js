// Building the page. Text always goes in as text nodes, never as markup.

/**
 * For what cannot be missing here, such as the version while its buttons are in sight.
 * @type {<T>(value: T | null | undefined) => T}
 */
export function present(value) {
  if (value === null || value === undefined) throw new Error("The page lacks something that it needs.");
  return value;
}

/** @type {<Id extends keyof Elements>(id: Id) => Elements[Id]} */
export const byId = (id) => /** @type {Elements[typeof id]} */ (document.getElementById(id));

export const searchFields = () => [...document.querySelectorAll("input")].filter(({ type }) => type === "search");

/** @type {<T extends Tag>(tag: T, properties: Partial<ElementOf<T>>, ...children: Content[]) => ElementOf<T>} */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** @type {(share: number | null) => string} */
export const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
/** @type {(count: number) => string} */
export const counted = (count) => count.toLocaleString("en");
/** @type {(count: number, one: string, many?: string) => string} */
export const some = (count, one, many = `${one}s`) => `${counted(count)} ${count === 1 ? one : many}`;
/** @type {(feature: Feature) => string} */
export const withUnit = ({ name, unit }) => (unit ? `${name} (${unit})` : name);
/** @type {(...content: Content[]) => HTMLElement} */
export const cell = (...content) => element("td", {}, ...content);
/** @type {(text: string) => HTMLElement} */
export const badge = (text) => element("span", { className: "badge" }, text);
/** @type {(className: string, ...content: Content[]) => HTMLElement} */
export const paragraph = (className, ...content) => element("p", { className }, ...content);
/** @type {(text: string, onclick: () => void) => HTMLElement} */
export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

/** @type {(names: string[], most?: number) => string} */
export function listed(names, most = 8) {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${counted(names.length - most)} more` : "");
}

/**
 * A name such as Lucilia_eximia may break at its underscore, as it would at a space.
 * @type {(text: string) => Content[]}
 */
export const breakable = (text) =>
  text.split(/(?<=_)/).flatMap((piece, at) => (at ? [element("wbr", {}), piece] : piece || []));

/** @type {(name: string, share: number, colour?: string) => HTMLElement} */
export function shareBar(name, share, colour = "") {
  const fill = element("div", {});
  fill.style.width = `${100 * share}%`;
  fill.style.background = colour;
  const track = element("div", { className: "track" }, fill);
  return element("div", { className: "share" }, element("span", {}, ...breakable(name)), percent(share), track);
}

/**
 * On a phone, an answer or an error often lands below the fold.
 * @type {(node: Element) => void}
 */
export const bringIntoView = (node) => node.scrollIntoView({ block: "nearest" });

/**
 * Setting the same value again would move the caret.
 * @type {(control: Field, value: string) => void}
 */
export function setValue(control, value) {
  if (control.value !== value) control.value = value;
}

/** @type {(blob: Blob, name: string) => void} */
export function save(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * Shows a dialog, and gives whether the person went ahead.
 * @type {(dialog: HTMLDialogElement) => Promise<boolean>}
 */
export function accepted(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(Boolean(dialog.returnValue));
  });
}

let lastAnswer = Promise.resolve(false);

/**
 * Questions take turns, so that one never changes under the person's hand.
 * @type {(question: string, consequence: string, action: string) => Promise<boolean>}
 */
export function confirmed(question, consequence, action) {
  lastAnswer = lastAnswer.then(() => {
    byId("question").textContent = question;
    byId("consequence").textContent = consequence;
    byId("go-ahead").textContent = action;
    return accepted(byId("confirmation"));
  });
  return lastAnswer;
}
