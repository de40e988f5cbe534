"""The Weston-Watkins objective that both solvers minimise.

    margin[i, j] = x_i · (theta[:, j] − theta[:, y_i]) + Δ      for each rival j ≠ y_i
    data loss    = Σ_i weight[y_i] Σ_j max(0, margin[i, j])     weight is 1/N unless classes are balanced
    penalty      = λ/2 Σ theta[:-1]²                            the last row is the bias

x_i is a row's terms followed by 1, and theta is (terms, classes).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Floats
from wingspan.svm.rows import Rows
from wingspan.svm.solvers.class_pairs import ClassPairs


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

    @property
    def pairs(self) -> int:
        return len(self.rows) * (len(self.rows.counts) - 1)

    @cached_property
    def class_pairs(self) -> ClassPairs:
        return ClassPairs.all(self.shape)

    @cached_property
    def ridge(self) -> Floats:
        """λ for each row of theta, as (terms, 1)."""
        return np.append(np.full(self.shape[0] - 1, self.regularization), 0)[:, None]

    def sampled(self, size: int, at_least: int) -> "Problem":
        """Much the same problem on about `size` rows. Each class keeps its total weight."""
        if 2 * size > len(self.rows):
            return self
        rows = self.rows.take(self.rows.sample(size, seed=0, at_least=at_least))
        return replace(self, rows=rows, weights=self.weights * self.rows.counts / rows.counts)

    def margins(self, theta: Floats) -> Iterator[tuple[int, Floats, Floats]]:
        """For each block of one class: the class, its terms (terms, rows) and margins (rivals, rows)."""
        terms, classes = self.shape
        by_class = theta.T.copy()
        for label, block in self.rows.blocks(width=classes + terms):
            x = self.rows.columns[:, block]
            if x.shape[1] > terms:  # subtract before multiplying or after, whichever is less work
                differences = np.delete(by_class, label, axis=0) - by_class[label]
                differences[:, -1] += self.delta
                yield label, x, differences @ x
            else:
                scores = by_class @ x
                yield label, x, np.delete(scores, label, axis=0) - (scores[label] - self.delta)

    def penalty(self, theta: Floats) -> float:
        return self.regularization / 2 * float(np.vdot(theta[:-1], theta[:-1]))

    def loss(self, theta: Floats) -> Loss:
        data = sum(
            self.weights[label] * np.maximum(margins, 0, out=margins).sum()
            for label, _, margins in self.margins(theta)
        )
        return Loss(float(data), self.penalty(theta))

    def subgradient(self, theta: Floats) -> Floats:
        terms, classes = self.shape
        sums = np.zeros((classes, classes - 1, terms))
        for label, x, margins in self.margins(theta):
            sums[label] += self.weights[label] * ((margins > 0).astype(float) @ x.T)
        return self.class_pairs.gradient(sums.reshape(-1, terms).T) + self.ridge * theta


class Incumbent:
    """The best theta that a solver has found so far, and the losses on the way to it."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._theta = np.zeros(problem.shape)
        self._history = [Loss(problem.delta * (problem.shape[1] - 1), 0.0)]  # at zero, every margin is Δ

    @property
    def loss(self) -> float:
        return self._history[-1].total

    def consider(self, theta: Floats) -> float:
        """Keeps `theta` if it is better, and gives its loss."""
        loss = self._problem.loss(theta)
        if loss.total < self.loss:
            self._theta = theta
            self._history.append(loss)
        return loss.total

    def gap_to(self, bound: float) -> float:
        """The relative duality gap, for a lower bound on the optimum."""
        return 1 - bound / self.loss if bound < self.loss else 0.0

    def solution(self, bound: float, wanted_gap: float) -> Solution:
        gap = self.gap_to(bound)
        return Solution(self._theta, self._history, gap <= wanted_gap, gap)
