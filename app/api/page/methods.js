// A paragraph for the methods of a paper, in a version's own figures.

import { counted, percent, some, withUnit } from "./dom.js";

const MOST_NAMED = 12;
const TERMS = {
  linear: "the measurements themselves",
  log: "the logarithms of the measurements",
  quadratic: "the measurements and their pairwise products",
  log_quadratic: "the logarithms of the measurements and their pairwise products",
  landmarks: "a Nyström approximation of a radial basis function (RBF) kernel",
};

/** @type {(items: string[]) => string} */
const joined = (items) => new Intl.ListFormat("en-GB").format(items);
/** @type {(figures: { accuracy: number, interval: number[] }) => string} */
const withInterval = ({ accuracy, interval }) =>
  `${percent(accuracy)} (95% interval ${interval.map(percent).join(" to ")})`;

/** @type {(version: Version) => string} */
function inputs({ features, categories, transform: { shape } }) {
  const ofTheShape = shape ? [...shape.x, ...shape.y, shape.scale] : [];
  const others = features.filter((_, at) => !ofTheShape.includes(at)).map(withUnit);
  const parts = [
    shape && `${some(shape.x.length, "landmark")} (aligned by generalised Procrustes analysis)`,
    shape && (shape.in_lengths || shape.scale !== null) && "centroid size",
    ...(others.length > MOST_NAMED ? [some(others.length, "measurement")] : others),
    ...categories.map(({ name }) => name),
  ];
  return joined(parts.filter((each) => typeof each === "string"));
}

/** @type {(version: Version) => (string | false | null)[]} */
function testing({ evaluation, selection, source, id, group, found_id: foundId, revised }) {
  if (!evaluation) return ["The model was not cross-validated."];
  const related = [id ?? foundId, group].filter((name) => name !== null);
  const { elsewhere } = evaluation;
  return [
    `In ${evaluation.folds}-fold cross-validation on ${some(evaluation.rows, "specimen")}, accuracy was ${withInterval(evaluation)}, against ${percent(evaluation.baseline)} for always naming the commonest class.`,
    `Balanced accuracy, the mean recall of the classes, was ${percent(evaluation.balanced_accuracy)}.`,
    revised > 0 &&
      `Labels were changed or specimens withdrawn after an earlier fit (n = ${counted(revised)}), which can make these figures optimistic.`,
    related.length > 0 && `Rows with the same ${related.join(" or ")} were held out together.`,
    selection.length > 1 && `The same specimens served to choose among ${selection.length} candidate settings.`,
    elsewhere &&
      `With whole sources (${source?.name}, n = ${elsewhere.sources}) held out, accuracy was ${withInterval(elsewhere)}.`,
  ];
}

/** @type {(version: Version) => string} */
export function methods(version) {
  const { data, options, classes } = version;
  return [
    `Specimens were assigned to ${counted(classes.length)} classes (${version.label}) from ${inputs(version)}, using Wingspan (model “${version.model}”, version ${version.version}).`,
    `A multiclass support vector machine with the Weston–Watkins loss was fitted to ${some(data.rows, version.synthetic ? "synthetic specimen" : "specimen")}, on ${TERMS[options.basis]}, with an L2 penalty of λ = ${Number(options.regularization.toPrecision(3))}.`,
    options.class_weight === "balanced" && "Classes were weighted equally.",
    data.filled > 0 && `Missing values were imputed for ${some(data.filled, "specimen")}.`,
    ...testing(version),
  ]
    .filter(Boolean)
    .join(" ");
}
