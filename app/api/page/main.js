// Each module draws its own parts of the page from `state.js`.

import "./overview.js"; // first, since it unhides the room that the plots measure
import "./answer.js";
import "./batch.js";
import "./classes.js";
import "./comparing.js";
import "./counting.js";
import "./downloads.js";
import "./failures.js";
import "./quality.js";
import "./suspects.js";
import "./training.js";
import "./versions.js";
import { load } from "./place.js";
import { part, update } from "./state.js";

part(["busy"], ({ busy }) => document.body.classList.toggle("busy", Object.values(busy).includes(true)));
addEventListener("resize", () => update({ width: innerWidth }));
load();
