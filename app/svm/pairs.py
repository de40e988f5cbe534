"""A list of (row, rival) pairs, as the sparse matrix A for which margins = A · theta + Δ.

A pair's row of A holds its terms x under the rival's column of theta, and −x under its own class's.
Pairs of one duel are adjacent, so every product with A is a sum over duels.
"""

import numpy as np

from app.svm.duels import Duels
from app.svm.rows import Floats, Ints


class Pairs:
    def __init__(self, terms: Floats, costs: Floats, duel: Ints, duels: Duels) -> None:
        """`terms` is (terms, pairs), and `duel` is each pair's position in `duels`."""
        order = duel.argsort(kind="stable")
        self.terms, self.costs = terms.take(order, axis=1), costs[order]
        sizes = np.bincount(duel)
        used = np.flatnonzero(sizes)
        self.duels = Duels(duels.own[used], duels.rival[used], duels.shape)
        self.sizes = sizes[used]
        self.starts = self.sizes.cumsum() - self.sizes

    def times(self, theta: Floats) -> Floats:
        """A · theta, one number for each pair."""
        differences = self.duels.differences(theta).repeat(self.sizes, axis=1)
        product: Floats = np.einsum("tp,tp->p", differences, self.terms)
        return product

    def transposed_times(self, values: Floats) -> Floats:
        """Aᵀ · values, in the shape of theta."""
        return self.duels.gradient(np.add.reduceat(self.terms * values, self.starts, axis=1))

    def gram(self, weights: Floats) -> Floats:
        """Aᵀ · diag(weights) · A, as (terms, classes, terms, classes)."""
        terms, weighted = self.terms, self.terms * weights
        if terms.size * len(terms) > 2500 * len(self.starts):  # large duels repay a matrix product each
            spans = map(slice, self.starts.tolist(), (self.starts + self.sizes).tolist())
            grams = np.array([weighted[:, span] @ terms[:, span].T for span in spans]).T
        else:
            grams = np.empty((len(terms), len(terms), len(self.starts)))
            for a, term in enumerate(terms):
                grams[a, a:] = grams[a:, a] = np.add.reduceat(weighted[a:] * term, self.starts, axis=1)
        return self.duels.hessian(grams)
