// Posts each file to the address before it.

import { readFileSync } from "node:fs";

const [key, ...given] = process.argv.slice(2);
const headers = { "Content-Type": "text/csv", Authorization: `Bearer ${key}` };
for (let at = 0; at < given.length; at += 2) {
  const reply = await fetch(given[at], { method: "POST", headers, body: readFileSync(given[at + 1]) });
  console.log(await reply.text());
}
