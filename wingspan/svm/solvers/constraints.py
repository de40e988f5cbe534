"""The constraints of some (row, rival) pairs, as the sparse matrix A for which margins = A · theta + Δ.

A pair's row of A holds its terms x under the rival's column of theta, and −x under its own class's.
Those of one class pair are adjacent, so every product with A is a sum over class pairs.
"""

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.svm.solvers.class_pairs import ClassPairs


class Constraints:
    def __init__(self, terms: Floats, costs: Floats, class_pair: Ints, class_pairs: ClassPairs) -> None:
        """`terms` is (terms, pairs), and `class_pair` is each pair's position in `class_pairs`."""
        order = class_pair.argsort(kind="stable")
        self.terms, self.costs = terms.take(order, axis=1), costs[order]
        sizes = np.bincount(class_pair)
        used = np.flatnonzero(sizes)
        self.class_pairs = ClassPairs(class_pairs.own[used], class_pairs.rival[used], class_pairs.shape)
        self.sizes = sizes[used]
        self.starts = self.sizes.cumsum() - self.sizes

    def times(self, theta: Floats) -> Floats:
        """A · theta, one number for each pair."""
        differences = self.class_pairs.differences(theta).repeat(self.sizes, axis=1)
        product: Floats = np.einsum("tp,tp->p", differences, self.terms)
        return product

    def transposed_times(self, values: Floats) -> Floats:
        """Aᵀ · values, in the shape of theta."""
        return self.class_pairs.gradient(np.add.reduceat(self.terms * values, self.starts, axis=1))

    def gram(self, weights: Floats) -> Floats:
        """Aᵀ · diag(weights) · A, as (terms, classes, terms, classes)."""
        terms, weighted = self.terms, self.terms * weights
        if terms.size * len(terms) > 2500 * len(self.starts):  # long runs repay a matrix product each
            spans = map(slice, self.starts.tolist(), (self.starts + self.sizes).tolist())
            grams = np.array([weighted[:, span] @ terms[:, span].T for span in spans]).T
        else:
            grams = np.empty((len(terms), len(terms), len(self.starts)))
            for a, term in enumerate(terms):
                grams[a, a:] = grams[a:, a] = np.add.reduceat(weighted[a:] * term, self.starts, axis=1)
        return self.class_pairs.hessian(grams)
