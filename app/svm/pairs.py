"""A list of (row, rival) pairs, as the sparse matrix A for which margins = A · theta + Δ.

A pair's row of A holds its terms x under the rival's column of theta, and −x under its own class's.
Pairs of the same (own class, rival) are adjacent and form a group, so every product with A is a sum
over groups.
"""

import numpy as np

from app.svm.rows import Floats, Ints


class Pairs:
    def __init__(self, terms: Floats, costs: Floats, keys: Ints, classes: int) -> None:
        """`terms` is (terms, pairs), and `keys` is own class × classes + rival, for each pair."""
        order = keys.argsort(kind="stable")
        self.terms, self.costs, keys = terms.take(order, axis=1), costs[order], keys[order]
        self.classes = classes
        self.starts = np.flatnonzero(np.diff(keys, prepend=-1))
        self.sizes = np.diff(self.starts, append=len(keys))
        self.keys = keys[self.starts]
        self.own, self.rival = np.divmod(self.keys, classes)
        offsets = classes * np.arange(len(terms))[:, None]
        self._own_cells, self._rival_cells = (offsets + self.own).ravel(), (offsets + self.rival).ravel()

    def times(self, theta: Floats) -> Floats:
        """A · theta, one number for each pair."""
        differences = theta.take(self.rival, axis=1) - theta.take(self.own, axis=1)
        product: Floats = np.einsum("tp,tp->p", differences.repeat(self.sizes, axis=1), self.terms)
        return product

    def transposed_times(self, values: Floats) -> Floats:
        """Aᵀ · values, in the shape of theta."""
        sums = np.add.reduceat(self.terms * values, self.starts, axis=1).ravel()
        cells = len(self.terms) * self.classes
        product = np.bincount(self._rival_cells, sums, cells) - np.bincount(self._own_cells, sums, cells)
        return product.reshape(-1, self.classes).astype(float, copy=False)

    def gram(self, weights: Floats) -> Floats:
        """Aᵀ · diag(weights) · A, as (terms, classes, terms, classes)."""
        terms, weighted = self.terms, self.terms * weights
        if terms.size * len(terms) > 1500 * len(self.starts):  # large groups repay a matrix product each
            groups = map(slice, self.starts.tolist(), (self.starts + self.sizes).tolist())
            sums = np.array([weighted[:, group] @ terms[:, group].T for group in groups]).T
        else:
            sums = np.array([np.add.reduceat(weighted * term, self.starts, axis=1) for term in terms])
        return self.laplacian(sums).transpose(0, 2, 1, 3)

    def laplacian(self, links: Floats) -> Floats:
        """The Laplacian of classes joined by these links: (…, groups) to (…, classes, classes)."""
        flat = np.zeros((*links.shape[:-1], self.classes**2))
        flat[..., self.keys] = -links
        square = flat.reshape(*links.shape[:-1], self.classes, self.classes)
        square = square + square.swapaxes(-1, -2)
        square.reshape(flat.shape)[..., :: self.classes + 1] = -square.sum(axis=-1)
        return square
