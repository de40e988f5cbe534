// Each module draws its own parts of the page from `state.js`.

import "./overview.js"; // first, since it unhides the room that the plots measure
import "./batch.js";
import "./classes.js";
import "./comparing.js";
import "./failures.js";
import "./quality.js";
import "./suspects.js";
import "./training.js";
import "./versions.js";
import { load } from "./place.js";
import { update } from "./state.js";

addEventListener("resize", () => update({ width: innerWidth }));
load();
