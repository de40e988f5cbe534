// The server's key, which is kept until the tab closes.

import { accepted, byId } from "./dom.js";
import { part, update } from "./state.js";

const ITEM = "wingspan-key";

export const keptKey = () => sessionStorage.getItem(ITEM);

/** @type {(key: string) => void} */
export function keepKey(key) {
  sessionStorage.setItem(ITEM, key);
  update({ hasKey: true });
}

/** @type {Promise<string | null> | null} */
let asking = null;

/**
 * Gives null if the person declines. Calls that are refused together share one question.
 * @type {(reason: string) => Promise<string | null>}
 */
export function askForKey(reason) {
  byId("key-reason").textContent = reason;
  asking ??= accepted(byId("key-dialog")).then((given) => {
    const key = byId("key").value.trim();
    byId("key").value = "";
    asking = null;
    return given ? key : null;
  });
  return asking;
}

byId("forget-key").onclick = () => {
  sessionStorage.removeItem(ITEM);
  location.reload(); // and with it all that the key gave sight of
};
update({ hasKey: Boolean(keptKey()) });
part(["hasKey"], ({ hasKey }) => {
  byId("forget-key").hidden = !hasKey;
});
