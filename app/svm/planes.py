"""Flat slices through the measurements, on which a model can be drawn.

    z = log(max(x, floor)) where a feature has a floor, and else x
    a row's coordinates   = weights · (z − origin)
    a point's z           = origin + coordinates · moves

A point stands for the likeliest row that has its coordinates, in the cloud by which gaps are filled.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.svm.inputs import Filler, logged
from app.svm.rows import Floats, Ints, Rows
from app.svm.whitening import whitening


@dataclass(frozen=True)
class Plane:
    cloud: Filler
    weights: Floats  # (axes, features)

    @classmethod
    def of_features(cls, cloud: Filler, features: list[int]) -> Self:
        return cls(cloud, np.eye(len(cloud.centre))[features])

    @classmethod
    def separating(cls, cloud: Filler, values: Floats, labels: Ints) -> Self:
        """Fisher's first two discriminants. A unit is the scatter within a class."""
        z = (logged(values, cloud.floor) - cloud.centre) / cloud.spread
        rows, _ = Rows.sort(z, np.unique(labels, return_inverse=True)[1])
        metric = whitening(rows)
        # All the variance, not only that between classes: so two classes have a second direction too.
        best = np.linalg.eigh(np.cov(metric @ rows.columns, bias=True))[1].T[:-3:-1] @ metric
        signs = np.sign(best[[0, 1], np.abs(best).argmax(axis=1)])  # which LAPACK leaves to chance
        return cls(cloud, best * signs[:, None] / cloud.spread)

    @property
    def moves(self) -> Floats:
        """(axes, features)."""
        standard = self.weights * self.cloud.spread
        lengths = np.abs(standard).max(axis=1, keepdims=True)  # divided out, so that no product overflows
        standard = standard / lengths
        along = np.linalg.solve(self.cloud.precision, standard.T).T
        return np.asarray(np.linalg.solve(along @ standard.T, along) * self.cloud.spread / lengths)

    def coordinates(self, values: Floats) -> Floats:
        """(rows, features) to (rows, axes)."""
        return (logged(values, self.cloud.floor) - self.cloud.centre) @ self.weights.T

    def values(self, coordinates: Floats) -> Floats:
        z = self.cloud.centre + coordinates @ self.moves
        return np.where(np.isnan(self.cloud.floor), z, np.exp(z))
