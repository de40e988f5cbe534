// Building the page. Text always goes in as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
export const counted = (count) => count.toLocaleString("en");
export const some = (count, one, many = `${one}s`) => `${counted(count)} ${count === 1 ? one : many}`;
export const withUnit = ({ name, unit }) => (unit ? `${name} (${unit})` : name);
export const cell = (...content) => element("td", {}, ...content);
export const numberCell = (text) => element("td", { className: "number" }, text);
export const badge = (text) => element("span", { className: "badge" }, text);
export const paragraph = (className, ...content) => element("p", { className }, ...content);
export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

export function listed(names, most = 8) {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${counted(names.length - most)} more` : "");
}

export function shareBar(name, share) {
  const fill = element("div");
  fill.style.width = `${100 * share}%`;
  const track = element("div", { className: "track" }, fill);
  return element("div", { className: "share" }, element("span", {}, name), percent(share), track);
}

/** On a phone, an answer or an error often lands below the fold. */
export const bringIntoView = (node) => node.scrollIntoView({ block: "nearest" });

/** Setting the same value again would move the caret. */
export function setValue(control, value) {
  if (control.value !== value) control.value = value;
}

export function save(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Shows a dialog, and gives whether the person went ahead. */
export function accepted(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(Boolean(dialog.returnValue))));
}

let lastAnswer = Promise.resolve(false);

/** Questions take turns, so that one never changes under the person's hand. */
export function confirmed(question, consequence, action) {
  lastAnswer = lastAnswer.then(() => {
    byId("question").textContent = question;
    byId("consequence").textContent = consequence;
    byId("go-ahead").textContent = action;
    return accepted(byId("confirmation"));
  });
  return lastAnswer;
}
