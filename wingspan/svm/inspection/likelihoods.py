"""How likely a row is under each class, whatever the mix of classes. Counting needs that.

An SVM's scores are made to name a row, and are a poor guide to the runners-up. So a logistic regression on
held-out rows weighs them together with the `Mixture`'s densities, and gives each class a bias.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.schemas.version import LikelihoodScale
from wingspan.svm.probabilities import softmax

FARTHEST_BEHIND = -30.0
RIDGE_OF_WEIGHTS, RIDGE_OF_BIASES = 5.0, 1.0
MOST_STEPS, SETTLED = 12, 0.02
ALIKE = (
    0.75  # the cosine between two classes' probabilities: about that of classes told apart 65% of the time
)


@dataclass(frozen=True)
class Likelihoods:
    weights: Floats  # (signs,)
    biases: Floats  # (classes,)
    means: Floats  # (classes,) of the probabilities, over training rows
    rows: Floats  # (classes,) how many training rows those were
    alike: list[tuple[int, int]]  # pairs of classes that can hardly be told apart

    @classmethod
    def fit(cls, signs: Floats, labels: Ints, held_out: tuple[Floats, Ints] | None) -> Self:
        """`signs` are the final model's, of training rows, and `held_out` the folds', with their labels."""
        rows = np.maximum(np.bincount(labels, minlength=signs.shape[1]), 0.5)
        weights, biases = np.array([0.0, 1.0]), np.log(rows)  # the mixture alone
        if held_out:
            weights, biases = _logistic_regression(*held_out)
        probabilities = _probabilities(signs, weights, biases)
        alike = _alike(_probabilities(held_out[0], weights, biases) if held_out else probabilities)
        return cls(weights, biases, probabilities.mean(axis=1) + 1e-12, rows, alike)

    def __call__(self, signs: Floats) -> Floats:
        """(classes, rows). Over the training rows, each class's has a mean of 1."""
        return np.asarray(_probabilities(signs, self.weights, self.biases) / self.means[:, None])

    def stored(self) -> LikelihoodScale:
        return LikelihoodScale(
            **{name: np.asarray(getattr(self, name)).tolist() for name in LikelihoodScale.model_fields}
        )

    @classmethod
    def load(cls, stored: LikelihoodScale) -> Self:
        arrays = stored.weights, stored.biases, stored.means, stored.rows
        weights, biases, means, rows = map(np.array, arrays)
        return cls(weights, biases, means, rows, stored.alike)


def signs_of(logits: Floats, log_densities: Floats) -> Floats:
    """(signs, classes, rows), from the scores over their temperatures, and the mixture's densities."""
    signs = np.array([logits, log_densities])
    return np.asarray(np.fmax(signs - signs.max(axis=1, keepdims=True), FARTHEST_BEHIND))


def _probabilities(signs: Floats, weights: Floats, biases: Floats) -> Floats:
    return softmax(np.tensordot(weights, signs, 1) + biases[:, None], 1.0)


def _logistic_regression(signs: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """By Newton's method, with a prior that holds the scores to be right as they are."""
    count, classes = signs.shape[:2]
    truth = np.arange(classes)[:, None] == labels
    start = np.append([1.0, 0.0], np.zeros(classes))
    found, ridge = start.copy(), np.repeat([RIDGE_OF_WEIGHTS, RIDGE_OF_BIASES], [count, classes])
    for _ in range(MOST_STEPS):
        probabilities = _probabilities(signs, found[:count], found[count:])
        centred = signs - (signs * probabilities).sum(axis=1, keepdims=True)
        weighted, errors = centred * probabilities, truth - probabilities
        across = weighted.sum(axis=2)
        hessian = np.block(
            [
                [weighted.reshape(count, -1) @ centred.reshape(count, -1).T, across],
                [across.T, np.diag(probabilities.sum(axis=1)) - probabilities @ probabilities.T],
            ]
        )
        gradient = np.append((signs * errors).sum(axis=(1, 2)), errors.sum(axis=1)) - ridge * (found - start)
        step = np.linalg.solve(hessian + np.diag(ridge), gradient)
        # Short steps, since a weight multiplies signs as large as FARTHEST_BEHIND.
        found += step / max(1.0, np.abs(step[count:]).max(), 2 * np.abs(step[:count]).max())
        if np.abs(step).max() < SETTLED:
            break
    return found[:count], found[count:]


def _alike(probabilities: Floats) -> list[tuple[int, int]]:
    """Each class with its nearest, if they are alike."""
    directions = probabilities / (np.linalg.norm(probabilities, axis=1, keepdims=True) + 1e-300)
    cosines = directions @ directions.T
    np.fill_diagonal(cosines, 0)
    nearest = cosines.argmax(axis=1).tolist()
    pairs = ((one, other) for one, other in enumerate(nearest) if cosines[one, other] > ALIKE)
    return sorted({(min(pair), max(pair)) for pair in pairs})
