"""From measurements to the problem that a solver sees, and from its answer back to the caller's units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.options import FitOptions
from app.svm.basis import Basis, FittedBasis
from app.svm.loss import Problem
from app.svm.rows import Floats, Rows


@dataclass(frozen=True)
class Scaled:
    """Terms as (term − mean) × factor."""

    basis: FittedBasis
    rows: Rows
    mean: Floats  # (terms − 1,)
    factor: Floats  # (terms − 1,)
    options: FitOptions

    @classmethod
    def fit(cls, measured: Rows, basis: Basis, options: FitOptions) -> Self:
        weights = measured.weights(options.class_weight)
        fitted = basis.fit(measured, weights)
        rows = Rows(fitted.terms(measured.columns), measured.counts)
        terms = rows.columns[:-1]
        mean, factor = np.zeros(len(terms)), np.ones(len(terms))
        # The bias is free, so centring changes no optimum, and it spares the exact solver rounding error.
        if options.standardize or options.solver == "exact":
            mean = np.add.reduceat(terms, rows.starts, axis=1) @ weights
            terms -= mean[:, None]
        if options.standardize:
            reach = np.maximum(terms.max(axis=1), -terms.min(axis=1))
            varies = reach > 1e-13 * np.abs(mean)  # or else all that is left is rounding
            factor = np.where(varies, 1 / reach, 0)
            terms *= factor[:, None]  # first, so that the squares neither overflow nor vanish
            blocks = ((weights[label], terms[:, block]) for label, block in rows.blocks(width=1))
            variance = sum(weight * np.vecdot(block, block) for weight, block in blocks)
            shrink = np.where(varies, 1 / np.sqrt(variance), 0)
            terms *= shrink[:, None]
            factor *= shrink
        return cls(fitted, rows, mean, factor, options)

    def problem(self, regularization: float) -> Problem:
        weights = self.rows.weights(self.options.class_weight)
        return Problem(self.rows, weights, regularization, self.options.delta)

    def unscale(self, theta: Floats) -> Floats:
        """The theta that gives the same scores from unscaled terms."""
        slopes = theta[:-1] * self.factor[:, None]
        return np.vstack([slopes, theta[-1] - self.mean @ slopes])
