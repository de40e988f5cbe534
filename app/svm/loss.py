"""The Weston-Watkins objective that both solvers minimise.

    margin[i, j] = x_i · (theta[:, j] − theta[:, y_i]) + Δ      for each rival j ≠ y_i
    data loss    = Σ_i weight[y_i] Σ_j max(0, margin[i, j])     weight is 1/N unless classes are balanced
    penalty      = λ/2 Σ theta[:-1]²                            the last row is the bias

x_i is a row's terms followed by 1, and theta is (terms, classes).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.svm.rows import Floats, Rows


class Loss(NamedTuple):
    data: float
    penalty: float

    @property
    def total(self) -> float:
        return self.data + self.penalty


class Solution(NamedTuple):
    theta: Floats
    history: list[Loss]  # of real iterates on all rows; the last is theta's
    converged: bool
    gap: float | None


@dataclass(frozen=True)
class Problem:
    rows: Rows  # its columns are the terms, and the last is all ones
    weights: Floats  # (classes,) of one row of each class
    regularization: float
    delta: float

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows.columns), len(self.rows.counts)

    def margins(self, theta: Floats) -> Iterator[tuple[int, Floats, Floats]]:
        """For each block of one class: the class, its terms (terms, rows) and margins (classes, rows).

        The margin against a row's own class is −∞, so that it never counts.
        """
        for label, block in self.rows.blocks(width=theta.shape[1]):
            terms = self.rows.columns[:, block]
            differences = theta.T - theta[:, label]
            differences[:, -1] += self.delta
            margins = differences @ terms
            margins[label] = -np.inf
            yield label, terms, margins

    def penalty(self, theta: Floats) -> float:
        return self.regularization / 2 * float(np.vdot(theta[:-1], theta[:-1]))

    def loss(self, theta: Floats) -> Loss:
        data = sum(
            self.weights[label] * np.maximum(margins, 0, out=margins).sum()
            for label, _, margins in self.margins(theta)
        )
        return Loss(float(data), self.penalty(theta))

    def subgradient(self, theta: Floats) -> Floats:
        gradient = self.regularization * theta
        gradient[-1] = 0
        for label, terms, margins in self.margins(theta):
            pull = self.weights[label] * (terms @ (margins > 0).T.astype(float))
            gradient += pull
            gradient[:, label] -= pull.sum(axis=1)
        return gradient
