"""One design at one λ, fitted in each fold and scored on the rows held out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.schemas.options import FitOptions
from wingspan.schemas.version import Candidate
from wingspan.svm.coordinates import Coordinates
from wingspan.svm.pipeline import Pipeline
from wingspan.svm.preprocessing.bases import Design
from wingspan.svm.probabilities import softmax
from wingspan.svm.selection.folds import Fold
from wingspan.svm.selection.metrics import brier
from wingspan.svm.selection.temperature import fit_temperature
from wingspan.svm.solvers.smoothed_hinge import SmoothedHinge
from wingspan.svm.solvers.subgradient import descend

# A held-out score needs no certificate. These many bring it within its own noise of the optimum's.
FIRST_EVALUATIONS, EVALUATIONS = 30, 22


class FoldModel(NamedTuple):
    fold: Fold
    pipeline: Pipeline
    theta: Floats  # for the fold's classes
    held_terms: Floats

    def scores(self, terms: Floats) -> Floats:
        """(classes, rows), with −∞ for a class that the fold lacks."""
        scores = np.full((len(self.fold.table.counts), terms.shape[1]), -np.inf)
        scores[self.fold.classes] = np.nan_to_num(self.theta.T @ terms)
        return scores


class Trial(NamedTuple):
    design: Design
    regularization: float
    models: list[FoldModel]
    held: Ints  # the rows that were held out
    scores: Floats  # (classes, held)
    accuracy: float
    log_loss: float
    brier: float
    errors: Floats  # (held,) each row's share of `brier`

    def summary(self) -> Candidate:
        basis, whiten, sharpness = self.design
        return Candidate.model_validate(
            self._asdict() | {"basis": basis.name, "whiten": whiten, "sharpness": sharpness}
        )


def held_measurements(models: Sequence[FoldModel]) -> Floats:
    """Of each fold's held-out rows in turn."""
    return np.hstack([model.fold.held_measurements for model in models])


def regularization_path(
    folds: Sequence[Fold], design: Design, strengths: Sequence[float], options: FitOptions
) -> Iterator[list[FoldModel]]:
    """The folds' models at each λ in turn. Each starts from the one before."""
    coordinates = [Coordinates.fit(fold.prepared, design) for fold in folds]
    held_terms = [
        each.pipeline.terms(fold.held_inputs) for fold, each in zip(folds, coordinates, strict=True)
    ]
    for thetas in _thetas(folds, coordinates, strengths, options):
        parts = zip(folds, coordinates, thetas, held_terms, strict=True)
        yield [
            FoldModel(fold, each.pipeline, each.unscale(theta), terms) for fold, each, theta, terms in parts
        ]


def _thetas(
    folds: Sequence[Fold], coordinates: Sequence[Coordinates], strengths: Sequence[float], options: FitOptions
) -> Iterator[list[Floats]]:
    if options.solver == "gradient_descent":
        for strength in strengths:
            yield [descend(each.problem(strength), options).theta for each in coordinates]
        return
    problems = [each.problem(min(strengths)) for each in coordinates]
    solver = SmoothedHinge(problems, [fold.classes for fold in folds], len(folds[0].table.counts))
    for step, strength in enumerate(strengths):
        solver.descend(strength, EVALUATIONS if step else FIRST_EVALUATIONS)
        yield [theta[:, fold.classes] for fold, theta in zip(folds, solver.thetas(), strict=True)]


def score_trial(design: Design, regularization: float, models: list[FoldModel], options: FitOptions) -> Trial:
    table = models[0].fold.table
    held = np.concatenate([model.fold.held for model in models])
    scores, truth = np.hstack([model.scores(model.held_terms) for model in models]), table.labels[held]
    own = truth, np.arange(len(held))
    # A class that its row's fold lacks is named wrong for sure, but that is no test of confidence.
    weights = table.weights(options.class_weight)[truth] * np.isfinite(scores[own])
    weights /= weights.sum() or 1
    temperature = fit_temperature(scores, truth, weights, options.delta)
    probabilities = softmax(scores, temperature)
    errors = weights * brier(probabilities, truth)
    log_loss = float(-weights @ np.log(np.maximum(probabilities[own], 1e-15)))
    accuracy = float(np.mean(scores.argmax(axis=0) == truth))
    return Trial(
        design, regularization, models, held, scores, accuracy, log_loss, float(errors.sum()), errors
    )
