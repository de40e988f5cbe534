"""From terms to the coordinates in which theta is penalised, and from a solver's answer back again."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from app.options import FitOptions
from app.svm.basis import Basis, FittedBasis
from app.svm.landmarks import Landmarks
from app.svm.loss import Problem
from app.svm.rows import Floats, Ints, Rows
from app.svm.steps import Setting
from app.svm.whitening import whitening

# Beside landmarks. The larger a term, the less its coefficient is penalised.
LINEAR_SIZE, LANDMARK_SIZE = 0.3, 3.0


class Design(NamedTuple):
    """All that decides the coordinates."""

    basis: Basis
    whiten: bool = False
    sharpness: float | None = None  # of landmarks


@dataclass(frozen=True)
class Scaled:
    """Terms as (term − mean) × factor, with each of `mixings` then applied to its own terms."""

    basis: FittedBasis
    rows: Rows
    mean: Floats  # (terms − 1,)
    factor: Floats  # (terms − 1,)
    mixings: list[tuple[Ints | slice, Floats]]
    options: FitOptions

    @classmethod
    def fit(cls, inputs: Rows, features: int, design: Design, options: FitOptions) -> Self:
        """`inputs` has no gaps, and its columns after the `features` are those of categories."""
        weights = inputs.weights(options.class_weight)
        setting = Setting(features, weights, design.whiten, design.sharpness or 1.0, options.seed)
        basis = design.basis.fit(inputs, setting)
        rows = Rows(basis.terms(inputs.columns), inputs.counts)
        terms, width = rows.columns[:-1], len(inputs.columns)
        landmarks = next((step for step in basis.steps if isinstance(step, Landmarks)), None)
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
            root = whitening(Rows(terms[positions], rows.counts)) if design.whiten else np.eye(features)
            mixings.append((positions, root * (LINEAR_SIZE if landmarks else 1)))
        if landmarks:
            mixings.append((slice(width, len(terms)), LANDMARK_SIZE * landmarks.penalty_root()))
        for mixed, mixing in mixings:
            terms[mixed] = mixing @ terms[mixed]
        return cls(basis, rows, mean, factor, mixings, options)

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
