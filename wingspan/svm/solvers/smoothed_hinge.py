"""The first-order solver: L-BFGS on a hinge with a rounded corner, for several problems at once.

    pull(m) = clip(m / width + shift, 0, 1)       the slope of the rounded hinge at margin m

With a shift of ½ this is a plain rounding, which is enough to choose a model. With the pulls of the last
round as the shifts, it is a round of the augmented Lagrangian method, which ends at the true optimum.

It works in 32 bits, on terms that are rotated and scaled to be uncorrelated and of one size. Arrays have an
axis for the problems first.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.svm.solvers.lbfgs import Search, Singles
from wingspan.svm.solvers.problem import Problem

WIDTH = 0.3  # in units of Δ
BLOCK_CELLS = 200_000  # scores that are worked on together, which stay in the processor's cache
CURVATURE = 0.7  # about that of the loss in one class's scores, which the search starts from


class _Block(NamedTuple):
    rows: slice
    terms: Singles  # (problems, terms, rows)
    weighted: Singles  # (problems, rows, terms), times each row's weight
    own: Ints  # (problems, rows) where each row's own class lies among the block's flattened scores


class SmoothedHinge:
    def __init__(self, problems: Sequence[Problem], classes: Sequence[Ints], count: int) -> None:
        """`classes` places each problem's own among all `count`. λ will be no less than the problems'."""
        self._delta = problems[0].delta
        self._axes, rotated = zip(*map(_decorrelated, problems), strict=True)
        size, rows = max(map(len, rotated)) + 1, max(len(problem.rows) for problem in problems)
        # Smaller problems are padded, with terms of zero and rows of no weight.
        terms = np.zeros((len(problems), size, rows), np.float32)
        weights, labels = np.zeros_like(terms[:, 0]), np.zeros((len(problems), rows), np.intp)
        self._penalties = np.zeros((len(problems), 1, size))
        self._stiffness = np.empty((len(problems), count, 1), np.float32)
        for at, problem in enumerate(problems):
            (own_size, own_rows), own = rotated[at].shape, problem.rows.labels
            terms[at, :own_size, :own_rows] = rotated[at]
            weights[at, :own_rows], labels[at, :own_rows] = problem.weights[own], classes[at][own]
            self._penalties[at, 0, :own_size] = np.square(self._axes[at]).sum(axis=0) * self._delta
            # Common classes have more curvature than rare ones.
            shares = np.bincount(labels[at], weights[at], count) * count
            self._stiffness[at, :, 0] = CURVATURE * np.sqrt(shares + 0.1)
        terms[:, -1] = 1

        self._blocks, step = [], max(256, BLOCK_CELLS // (count * len(problems)))
        for start in range(0, rows, step):
            part = slice(start, start + step)
            length = labels[:, part].shape[1]
            own = (np.arange(len(problems))[:, None] * count + labels[:, part]) * length + np.arange(length)
            weighted = (terms[:, :, part] * weights[:, None, part]).transpose(0, 2, 1).copy()
            self._blocks.append(_Block(part, terms[:, :, part].copy(), weighted, own))
        self._ones = np.ones((1, count), np.float32)
        self._search = Search(np.zeros((len(problems), count, size), np.float32))  # in units of Δ
        self.shifts: Singles | None = None
        self._width = np.float32(WIDTH)

    def descend(self, regularization: float, evaluations: int) -> None:
        """Moves on toward the optimum."""
        ridge = np.minimum(regularization * self._penalties, 1e20).astype(np.float32)

        def gradient(theta: Singles) -> Singles:
            total = ridge * theta
            for block in self._blocks:
                pulls = self._pulls(theta, block)
                pulls.reshape(-1)[block.own] = -(self._ones @ pulls)[:, 0]
                total += pulls @ block.weighted
            return total

        guess = (1 / (self._stiffness * (WIDTH / self._width) + ridge)).astype(np.float32)
        self._search.run(gradient, guess, evaluations, same_curvature=self.shifts is not None)

    def thetas(self) -> list[Floats]:
        """Each problem's, as (terms, classes) in its own coordinates."""
        thetas = self._search.point.astype(float) * self._delta
        thetas -= thetas.mean(axis=1, keepdims=True)  # what all classes share only adds penalty
        return [
            np.vstack([axes @ theta[:, : axes.shape[1]].T, theta[:, -1]])
            for axes, theta in zip(self._axes, thetas, strict=True)
        ]

    def shift(self) -> Singles:
        """Ends a round. Gives its pulls (problems, classes, rows), with 0 for a row's own class."""
        self.shifts = np.concatenate(
            [self._pulls(self._search.point, block) for block in self._blocks], axis=2
        )
        # Where classes lie apart the pulls are faint, and a wider corner makes the next round easier.
        typical = np.vdot(self.shifts, self.shifts) / (self.shifts.sum() + 1e-30)
        self._width = np.float32(np.clip(0.4 / (typical + 1e-30), WIDTH, 1e4))
        return self.shifts

    def _pulls(self, theta: Singles, block: _Block) -> Singles:
        scores: Singles = (theta / self._width) @ block.terms
        flat = scores.reshape(-1)
        scores -= (flat[block.own] - (1 / self._width + np.float32(0.5 if self.shifts is None else 0)))[
            :, None
        ]
        if self.shifts is not None:
            scores += self.shifts[:, :, block.rows]
        flat[block.own] = 0
        return scores.clip(0, 1, out=scores)


def _decorrelated(problem: Problem) -> tuple[Floats, Floats]:
    """Orthogonal axes (terms, directions), and the terms along them, each of variance 1."""
    terms = problem.rows.columns[:-1]
    peak = max(terms.max(), -terms.min(), 1e-100)
    terms = (terms / peak).astype(np.float32).astype(float)  # so that the caller's units leave no trace
    weighted = terms * np.sqrt(problem.weights[problem.rows.labels])
    variances, axes = np.linalg.eigh(weighted @ weighted.T)
    # Along the others the penalty allows no coefficient that would matter.
    kept = variances > max(1e-13 * variances[-1], 1e-3 * problem.regularization * problem.delta / peak**2)
    axes = axes[:, kept] / np.sqrt(variances[kept])
    return axes / peak, axes.T @ terms
