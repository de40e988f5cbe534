"""Fitting the `Likelihoods` by which a catch is counted, on the folds that chose the model."""

import numpy as np

from wingspan.svm.inspection.likelihoods import Likelihoods, signs_of
from wingspan.svm.inspection.mixture import Mixture
from wingspan.svm.model import Classifier
from wingspan.svm.pipeline import Prepared
from wingspan.svm.selection.cross_validation import CrossValidation, Split

MOST_ROWS, MOST_CELLS, LEAST_PER_CLASS = 6_000, 600_000, 4


def fit_likelihoods(
    model: Classifier, prepared: Prepared, split: Split, found: CrossValidation | None
) -> Likelihoods:
    measured, unrepeated = prepared.measurements, split.unrepeated
    classes, specimens = len(measured.counts), split.sampled[unrepeated]
    size = max(min(MOST_ROWS, MOST_CELLS // classes), LEAST_PER_CLASS * classes)
    chosen = specimens[measured.take(specimens).sample(size, seed=0)]
    scores = model.theta.T @ model.pipeline.terms(prepared.inputs.columns[:, chosen])
    signs = model.signs(measured.columns[:, chosen], scores)
    if found is None:
        return Likelihoods.fit(signs, measured.labels[chosen], held_out=None)

    step, held_signs, labels = -(-len(found.held) // size), [], []
    for fitted in found.choice.best.models:
        fold = fitted.fold
        is_known = np.flatnonzero(np.isin(fold.table.labels[fold.held], fold.classes))[::step]
        held = split.sampled[fold.held[is_known]]
        columns, scores = measured.columns[:, held], fitted.scores(fitted.held_terms[:, is_known])
        mixture = Mixture.of(model.ellipsoids, prepared, split.sampled[fold.inside[unrepeated[fold.inside]]])
        densities = np.full(scores.shape, -np.inf)
        densities[fold.classes] = mixture.log_densities(model.pipeline.without_categories(columns))
        held_signs.append(signs_of(found.calibration.logits(scores, columns), densities))
        labels.append(measured.labels[held])
    return Likelihoods.fit(signs, measured.labels[chosen], (np.dstack(held_signs), np.concatenate(labels)))
