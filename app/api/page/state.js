// The page's one state. Handlers only `update` it, and parts only draw it.

/**
 * What belongs to the version on show, and goes when another is opened.
 * @type {VersionState}
 */
export const NO_VERSION = {
  version: null,
  history: [], // of its loss
  parent: null, // the version that it added to
  axes: null, // two features' positions, or null for the directions that separate the classes
  map: null,
  marks: null, // each class's colour and symbol, in every figure
  picked: null, // a class's position
  search: "",
  typed: [], // the specimen to name: a text for each feature, then for each category
  tapped: null, // the part of the plot that it came from
  knownSource: false,
  answer: null,
  batch: null,
  batchResult: null,
  wingAt: 0, // which of its wings is drawn
  by: "", // the column that parts its count
  count: null,
  corrections: new Map(), // new labels, by the suspect's row among the specimens
  trial: null,
  rivals: [], // the versions to compare
  verdict: null,
};

/** @type {DraftState} */
export const NO_DRAFT = {
  draft: null, // the file to train on
  table: null, // its columns and first rows
  roles: [], // one for each column
  chosenRoles: new Map(), // by the column's name
  template: null, // the version whose roles the others follow
  source: null,
  name: "",
  intent: null, // what to do if the name is taken
  base: null, // the version to add to, if one was picked
  fitOptions: {},
  review: null,
  cancelled: false,
};

/** @type {State} */
export let state = {
  width: innerWidth, // which decides how many names a plot has room for
  hasKey: false,
  models: null,
  model: null,
  trainingOpen: false,
  progress: null,
  busy: {}, // by the name of an attempt
  failures: {},
  ...NO_VERSION,
  ...NO_DRAFT,
};

/** @type {{ keys: (keyof State)[], draw: (now: State) => void }[]} */
const parts = [];

/**
 * `draw` is called now, and whenever one of these keys of the state has changed.
 * @type {(keys: (keyof State)[], draw: (now: State) => void) => void}
 */
export function part(keys, draw) {
  parts.push({ keys, draw });
  draw(state);
}

/** @type {(changes: Changes) => void} */
export function update(changes) {
  const before = state;
  state = { ...state, ...changes };
  for (const { keys, draw } of parts) {
    if (keys.some((key) => state[key] !== before[key])) draw(state);
  }
}

/** @type {Map<Task, AbortController>} */
const running = new Map();

/** @type {{ name: Task, resolve: () => void }[]} */
let waiting = [];

/** @type {(name: Task, busy: boolean, failure: Failure | null) => void} */
function report(name, busy, failure) {
  update({ busy: { ...state.busy, [name]: busy }, failures: { ...state.failures, [name]: failure } });
  for (const each of waiting) if (!state.busy[each.name]) each.resolve();
  waiting = waiting.filter((each) => state.busy[each.name]);
}

/**
 * Runs `work(signal)` and applies the changes that it gives, unless another of this name has begun since.
 * @type {(name: Task, work: (signal: AbortSignal) => Promise<Changes | void>) => Promise<void>}
 */
export async function attempt(name, work) {
  running.get(name)?.abort();
  const controller = new AbortController();
  running.set(name, controller);
  report(name, true, null);
  let changes = {};
  let failure = null;
  try {
    changes = (await work(controller.signal)) ?? {};
  } catch (error) {
    failure = { error: /** @type {Error} */ (error), retry: () => attempt(name, work) };
  }
  if (controller.signal.aborted) return;
  update(changes);
  report(name, false, failure);
}

/** @type {(name: Task) => Promise<void>} */
export function finished(name) {
  return new Promise((resolve) => (state.busy[name] ? waiting.push({ name, resolve }) : resolve()));
}

/** @type {(...names: Task[]) => void} */
export function abandon(...names) {
  for (const name of names) {
    running.get(name)?.abort();
    report(name, false, null);
  }
}
