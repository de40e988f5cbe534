// Holding typed options to the limits in the server's OpenAPI document, in the page's own words.

import { Refusal, call } from "./api.js";
import { counted } from "./dom.js";
import { CONTROLS } from "./options.js";

/** @type {Parameter[] | undefined} */
let parameters;

/**
 * A training has every option that the page offers. Few people type any, so the document is fetched only then.
 * @type {(name: string, signal: AbortSignal) => Promise<Limits>}
 */
async function limitsOf(name, signal) {
  parameters ??= (await (await call("GET", "openapi.json", { signal })).json()).paths["/train"].post.parameters;
  const schema = parameters?.find((each) => each.name === name)?.schema ?? {};
  return schema.anyOf?.[0] ?? schema;
}

/** @type {(title: string, text: string, limits: Limits) => string | number} */
function within(title, text, { type, minimum = -Infinity, maximum = Infinity, maxLength = Infinity }) {
  if ([...text].length > maxLength)
    throw new Refusal({ detail: `“${title}” takes up to ${counted(maxLength)} characters.` });
  if (type !== "number" && type !== "integer") return text;
  const [number, isWhole] = [Number(text.replace(",", ".")), type === "integer"];
  if (number >= minimum && number <= maximum && (!isWhole || Number.isInteger(number))) return number;
  const [least, most] = [minimum, maximum].map((end) => (end > 1e6 ? end.toExponential() : end));
  throw new Refusal({ detail: `“${title}” takes a ${isWhole ? "whole " : ""}number from ${least} to ${most}.` });
}

/**
 * Gives the options with a decimal point in every number, or refuses the first that is past its limits.
 * @type {(options: Options, signal: AbortSignal) => Promise<Options>}
 */
export async function checked(options, signal) {
  const result = { ...options };
  for (const [name, value] of Object.entries(options)) {
    const control = CONTROLS[name];
    const isTyped = control && !control.choices && !control.tick && typeof value === "string";
    if (isTyped) result[name] = within(control.title, value, await limitsOf(name, signal));
  }
  return result;
}
