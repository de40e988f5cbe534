"""Stratified cross-validation of one basis and λ. Nothing fitted in a fold has seen that fold's rows."""

from typing import NamedTuple

import numpy as np

from app.options import FitOptions
from app.svm.basis import Basis
from app.svm.calibration import brier, fit_temperature, softmax
from app.svm.descent import descend
from app.svm.exact import solve
from app.svm.rows import Floats, Ints, Rows
from app.svm.scaling import Scaled
from app.version import Candidate

LOOSE_GAP = 1e-3  # far below the noise of a held-out score


class Trial(NamedTuple):
    basis: Basis
    regularization: float
    predicted: Ints  # each row's label, from the fold that held it out
    temperature: float
    accuracy: float
    log_loss: float
    brier: float
    errors: Floats  # each judged row's share of `brier`

    def summary(self) -> Candidate:
        return Candidate.model_validate(self._asdict() | {"basis": self.basis.name})


def cross_validate(rows: Rows, basis: Basis, regularization: float, options: FitOptions) -> Trial:
    scores, labels = _held_out_scores(rows, basis, regularization, options), rows.labels
    predicted = scores.argmax(axis=0)
    # A class of one row is absent from the fold that scores it: wrong for sure, but no test of confidence.
    judged = np.flatnonzero(rows.counts[labels] > 1)
    scores, truth = scores.take(judged, axis=1), labels[judged]
    weights = rows.weights(options.class_weight)[truth]
    weights /= weights.sum()
    temperature = fit_temperature(scores, truth, weights, options.delta)
    probabilities = softmax(scores, temperature)
    errors = weights * brier(probabilities, truth)
    log_loss = -weights @ np.log(np.maximum(probabilities[truth, np.arange(len(truth))], 1e-15))
    accuracy = float(np.mean(predicted == labels))
    return Trial(
        basis, regularization, predicted, temperature, accuracy, float(log_loss), float(errors.sum()), errors
    )


def _held_out_scores(rows: Rows, basis: Basis, regularization: float, options: FitOptions) -> Floats:
    """(classes, rows), with −∞ for a class that the row's fold lacks."""
    labels = rows.labels
    # Shuffle within each class and deal, so that every class is spread as evenly as it can be.
    dealt = np.argsort(labels + np.random.default_rng(options.seed).random(len(rows)))
    fold = np.empty_like(dealt)
    fold[dealt] = np.arange(len(rows)) % options.folds
    scores = np.full((len(rows.counts), len(rows)), -np.inf)
    for number in range(options.folds):
        inside, held = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
        scaled = Scaled.fit(rows.take(inside), basis, options)
        problem = scaled.problem(regularization)
        solution = solve(problem, LOOSE_GAP) if options.solver == "exact" else descend(problem, options)
        found = scaled.unscale(solution.theta).T @ scaled.basis.terms(rows.columns.take(held, axis=1))
        present = np.flatnonzero(np.bincount(labels[inside]))
        scores[np.ix_(present, held)] = np.nan_to_num(found)
    return scores
