"""From terms to the coordinates in which theta is penalised, and from a solver's answer back again."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.schemas.options import FitOptions
from wingspan.svm.pipeline import Pipeline, Prepared
from wingspan.svm.preprocessing.bases import Design
from wingspan.svm.preprocessing.nystroem import Nystroem
from wingspan.svm.preprocessing.whitening import whitening_for
from wingspan.svm.rows import Rows
from wingspan.svm.solvers.problem import Problem

# Beside landmarks. The larger a term, the less its coefficient is penalised.
LINEAR_SIZE, LANDMARK_SIZE = 0.3, 3.0


@dataclass(frozen=True)
class Coordinates:
    """Terms as (term − mean) × factor, with each of `mixings` then applied to its own terms.

    This is no step of the pipeline: it is linear, so `unscale` folds it into theta.
    """

    pipeline: Pipeline
    rows: Rows
    mean: Floats  # (terms − 1,)
    factor: Floats  # (terms − 1,)
    mixings: list[tuple[Ints | slice, Floats]]
    options: FitOptions

    @classmethod
    def fit(cls, prepared: Prepared, design: Design) -> Self:
        features, options = prepared.context.features, prepared.context.options
        pipeline, rows = prepared.with_basis(design)
        weights = rows.weights(options.class_weight)
        terms, width = rows.columns[:-1], len(prepared.inputs.columns)
        landmarks = pipeline.step(Nystroem)
        mean, factor = np.zeros(len(terms)), np.ones(len(terms))
        # The bias is free, so centring changes no optimum, and it spares the exact solver rounding error.
        if options.standardize or design.whiten or options.solver == "exact":
            mean = np.add.reduceat(terms, rows.starts, axis=1) @ weights
            terms -= mean[:, None]
        # A category's columns keep their size: scaled up, a rare value would be all but free.
        measured = [slice(features)] if landmarks else [slice(features), slice(width, len(terms))]
        if (options.standardize or design.whiten) and not landmarks:
            for part in measured:
                factor[part] = _standardise(terms[part], mean[part], rows, weights)

        mixings: list[tuple[Ints | slice, Floats]] = []
        positions = np.concatenate([np.arange(len(terms))[part] for part in measured])
        if design.whiten or landmarks:
            root = np.eye(features)
            if design.whiten:
                root = whitening_for(rows.with_columns(terms[positions]), prepared.context)
            mixings.append((positions, root * (LINEAR_SIZE if landmarks else 1)))
        if landmarks:
            mixings.append((slice(width, len(terms)), LANDMARK_SIZE * landmarks.penalty_root()))
        for mixed, mixing in mixings:
            terms[mixed] = mixing @ terms[mixed]
        return cls(pipeline, rows, mean, factor, mixings, options)

    def problem(self, regularization: float) -> Problem:
        weights = self.rows.weights(self.options.class_weight)
        return Problem(self.rows, weights, regularization, self.options.delta)

    def unscale(self, theta: Floats) -> Floats:
        """The theta that gives the same scores from unscaled terms."""
        slopes = theta[:-1].copy()
        for part, mixing in self.mixings:
            slopes[part] = mixing.T @ slopes[part]
        slopes *= self.factor[:, None]
        return np.vstack([slopes, theta[-1] - self.mean @ slopes])


def _standardise(terms: Floats, mean: Floats, rows: Rows, weights: Floats) -> Floats:
    """Scales centred terms in place, and gives the factors."""
    if not len(terms):
        return np.ones(0)
    reach = np.maximum(terms.max(axis=1), -terms.min(axis=1))
    varies = reach > 1e-13 * np.abs(mean)  # or else all that is left is rounding
    factor = np.where(varies, 1 / reach, 0)
    terms *= factor[:, None]  # first, so that the squares neither overflow nor vanish
    blocks = ((weights[label], terms[:, block]) for label, block in rows.blocks(width=1))
    variance = sum(weight * np.vecdot(block, block) for weight, block in blocks)
    shrink = np.where(varies, 1 / np.sqrt(variance), 0)
    terms *= shrink[:, None]
    return factor * shrink
