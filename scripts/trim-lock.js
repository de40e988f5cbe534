// Like requirements/, package-lock.json pins versions and is tied to no registry. `npm run lock` runs this.

import { readFileSync, writeFileSync } from "node:fs";

const lock = JSON.parse(readFileSync("package-lock.json", "utf8"));
for (const entry of Object.values(lock.packages)) {
  for (const field of ["resolved", "integrity", "funding"]) delete entry[field];
}
writeFileSync("package-lock.json", `${JSON.stringify(lock, null, 2)}\n`);
