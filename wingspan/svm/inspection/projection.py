"""Flat slices through the measurements, on which a model can be drawn.

    z = log(max(x, floor)) where a feature has a floor, and else x
    a row's coordinates   = weights · (z − origin)
    a point's z           = origin + coordinates · moves

A point stands for the likeliest row that has its coordinates, under the Gaussian by which gaps are filled.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.svm.preprocessing.imputation import Imputer
from wingspan.svm.preprocessing.whitening import whitening
from wingspan.svm.rows import Rows


@dataclass(frozen=True)
class Projection:
    imputer: Imputer
    weights: Floats  # (axes, features)

    @classmethod
    def onto_features(cls, imputer: Imputer, features: list[int]) -> Self:
        return cls(imputer, np.eye(len(imputer.precision))[features])

    @classmethod
    def onto_discriminants(cls, imputer: Imputer, values: Floats, labels: Ints) -> Self:
        """Fisher's first two. A unit is the scatter within a class."""
        rows, _ = Rows.sort(imputer.scaler.transform(values.T).T, np.unique(labels, return_inverse=True)[1])
        metric = whitening(rows)
        # All the variance, not only that between classes: so two classes have a second direction too.
        _, directions = np.linalg.eigh(np.cov(metric @ rows.columns, bias=True))
        best = directions[:, [-1, -2]].T @ metric
        signs = np.sign(best[[0, 1], np.abs(best).argmax(axis=1)])  # which LAPACK leaves to chance
        return cls(imputer, best * signs[:, None] / imputer.scaler.spread.T)

    @property
    def moves(self) -> Floats:
        """(axes, features)."""
        spread = self.imputer.scaler.spread.T
        standard = self.weights * spread
        lengths = np.abs(standard).max(axis=1, keepdims=True)  # divided out, so that no product overflows
        standard = standard / lengths
        along = np.linalg.solve(self.imputer.precision, standard.T).T
        return np.asarray(np.linalg.solve(along @ standard.T, along) * spread / lengths)

    def coordinates(self, values: Floats) -> Floats:
        """(rows, features) to (rows, axes)."""
        scaler = self.imputer.scaler
        return (scaler.transform(values.T) * scaler.spread).T @ self.weights.T

    def values(self, coordinates: Floats) -> Floats:
        """(rows, axes) to (rows, features)."""
        scaler = self.imputer.scaler
        return scaler.inverse((coordinates @ self.moves).T / scaler.spread).T
