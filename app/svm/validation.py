"""Stratified cross-validation. Nothing that is fitted in a fold has seen that fold's rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from app.options import FitOptions
from app.svm.basis import FittedBasis
from app.svm.calibration import brier, fit_temperature, softmax
from app.svm.descent import descend
from app.svm.inputs import Inputs
from app.svm.rows import Floats, Ints, Rows
from app.svm.scaling import Design, Scaled
from app.svm.smooth import Smooth
from app.version import Candidate

# A held-out score needs no certificate. These many bring it within its own noise of the optimum's.
FIRST_EVALUATIONS, EVALUATIONS = 30, 22


@dataclass(frozen=True)
class Fold:
    table: Rows  # all rows, with their gaps
    sizes: Sequence[int]  # of the categories
    inside: Ints
    held: Ints
    fills: bool

    @cached_property
    def classes(self) -> Ints:
        """Those that have a row inside."""
        return np.unique(self.table.labels[self.inside])

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs.fit(self.table.take(self.inside), self.sizes, self.fills)

    @cached_property
    def training(self) -> Rows:
        rows = self.table.take(self.inside)
        return Rows(self.inputs.complete(rows.columns), rows.counts)


def deal(rows: Rows, groups: Ints, sizes: Sequence[int], options: FitOptions) -> list[Fold]:
    """Whole groups, the largest first, each to the fold that has the least of its class and then of all."""
    _, first, which, counts = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    labels, folds = rows.labels[first], range(min(options.folds, len(first)))
    # Rows come in order of size, and are shuffled only among their neighbours. So no fold takes all of a
    # class's small or large specimens, which would understate what the whole table teaches.
    places = np.arange(len(first)) + options.folds * np.random.default_rng(options.seed).random(len(first))
    order = np.lexsort([places, labels, -counts])
    of_class, of_all = [[0 for _ in folds] for _ in rows.counts], [0 for _ in folds]
    number = np.empty_like(order)
    for group, label, count in zip(
        order.tolist(), labels[order].tolist(), counts[order].tolist(), strict=True
    ):
        *_, fold = min(zip(of_class[label], of_all, folds, strict=True))
        of_class[label][fold] += count
        of_all[fold] += count
        number[group] = fold
    masks = (number[which] == fold for fold in folds)
    return [
        Fold(rows, sizes, np.flatnonzero(~m), np.flatnonzero(m), options.missing == "fill") for m in masks
    ]


class Fitted(NamedTuple):
    """One fold's model."""

    fold: Fold
    basis: FittedBasis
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
    models: list[Fitted]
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


def fits(
    folds: Sequence[Fold], design: Design, strengths: Sequence[float], options: FitOptions
) -> Iterator[list[Fitted]]:
    """The folds' models at each λ in turn. Each starts from the one before."""
    scaled = [Scaled.fit(fold.training, fold.inputs.features, design, options) for fold in folds]
    held = [
        each.basis.terms(fold.inputs.complete(fold.table.columns[:, fold.held]))
        for fold, each in zip(folds, scaled, strict=True)
    ]
    classes = len(folds[0].table.counts)
    if options.solver == "exact":
        engine = Smooth(
            [each.problem(min(strengths)) for each in scaled], [f.classes for f in folds], classes
        )
    for step, strength in enumerate(strengths):
        if options.solver == "exact":
            engine.descend(strength, EVALUATIONS if step else FIRST_EVALUATIONS)
            thetas = [theta[:, fold.classes] for fold, theta in zip(folds, engine.thetas(), strict=True)]
        else:
            thetas = [descend(each.problem(strength), options).theta for each in scaled]
        parts = zip(folds, scaled, thetas, held, strict=True)
        yield [Fitted(fold, each.basis, each.unscale(theta), terms) for fold, each, theta, terms in parts]


def judge(design: Design, regularization: float, models: list[Fitted], options: FitOptions) -> Trial:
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
    figures = accuracy, log_loss, float(errors.sum()), errors
    return Trial(design, regularization, models, held, scores, *figures)
