"""The algebra of ordered pairs of classes: a row's own class, and one rival.

A row's margin against a rival depends on theta only through theta[:, rival] − theta[:, own]. So a solver sums
over the rows of each class pair, and this module turns those sums into a gradient or a Newton system.
"""

from collections.abc import Callable
from typing import Self

import numpy as np

from wingspan.arrays import Floats, Ints

BLOCK = 48  # of the triangular solves


class ClassPairs:
    def __init__(self, own: Ints, rival: Ints, shape: tuple[int, int]) -> None:
        self.own, self.rival, self.shape = own, rival, shape
        terms, classes = shape
        offsets = classes * np.arange(terms)[:, None]
        self._own_cells, self._rival_cells = (offsets + own).ravel(), (offsets + rival).ravel()

    @classmethod
    def all(cls, shape: tuple[int, int]) -> Self:
        """Every class pair, ordered by own class and then by rival."""
        own, rival = np.nonzero(~np.eye(shape[1], dtype=bool))
        return cls(own, rival, shape)

    def differences(self, theta: Floats) -> Floats:
        """(terms, classes) to (terms, pairs)."""
        return theta.take(self.rival, axis=1) - theta.take(self.own, axis=1)

    def gradient(self, sums: Floats) -> Floats:
        """The transpose of `differences`: (terms, pairs) to (terms, classes)."""
        flat, cells = sums.ravel(), self.shape[0] * self.shape[1]
        pull = np.bincount(self._rival_cells, flat, cells) - np.bincount(self._own_cells, flat, cells)
        return pull.reshape(self.shape).astype(float, copy=False)

    def hessian(self, grams: Floats) -> Floats:
        """Each pair's Gram matrix (terms, terms, pairs) to their sum (terms, classes, terms, classes)."""
        terms, classes = len(grams), self.shape[1]
        links = np.zeros((terms, terms, classes * classes))
        links[:, :, self.own * classes + self.rival] = -grams
        square = links.reshape(terms, terms, classes, classes)
        hessian = np.add(square.transpose(0, 2, 1, 3), square.transpose(0, 3, 1, 2), order="C")
        np.einsum("acbc->acb", hessian)[:] = -hessian.sum(axis=3)
        return hessian


def factorise(hessian: Floats, ridge: Floats) -> Callable[[Floats], Floats]:
    """A function that solves (hessian + ridge) · x = b by Cholesky. It spoils `hessian`."""
    terms, classes = hessian.shape[:2]
    size = terms * classes
    # Adding one vector to every class changes no margin. Stiffen those directions, which the optimum lacks.
    same_term = np.einsum("titj->tij", hessian)
    same_term += np.einsum("tii->ti", same_term).min(axis=1)[:, None, None] / classes
    matrix = hessian.reshape(size, size)
    diagonal = matrix.ravel()[:: size + 1]
    diagonal += 1e-13 * diagonal + ridge.repeat(classes)
    lower = np.linalg.cholesky(matrix.T)  # the transpose is the order that LAPACK wants
    # numpy has no triangular solve, so substitute a block at a time.
    blocks = [slice(start, start + BLOCK) for start in range(0, size, BLOCK)]
    inverses = [np.linalg.inv(lower[block, block]) for block in blocks]

    def solve(right: Floats) -> Floats:
        x = right.flatten()
        for block, inverse in zip(blocks, inverses, strict=True):
            x[block] = solved = inverse @ x[block]
            if block.stop < size:
                x[block.stop :] -= lower[block.stop :, block] @ solved
        for block, inverse in zip(blocks[::-1], inverses[::-1], strict=True):
            x[block] = solved = x[block] @ inverse
            if block.start:
                x[: block.start] -= solved @ lower[block, : block.start]
        return x.reshape(right.shape)

    return solve
