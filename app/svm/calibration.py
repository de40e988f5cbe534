"""Probabilities from scores: softmax(scores / temperature), with scores as (classes, rows)."""

import math

import numpy as np

from app.svm.rows import Floats, Ints

TEMPERATURES = (0.03, 300.0)  # the range searched, in units of Δ
GRID = 2.0**48
GOLDEN = (math.sqrt(5) - 1) / 2


def softmax(scores: Floats, temperature: float) -> Floats:
    odds: Floats = scores - np.maximum.reduce(scores)
    # Round down to a fine grid, so that a class that is behind by a hair does not draw level in `exp`.
    odds *= GRID / temperature
    np.floor(odds, out=odds)
    odds *= 1 / GRID
    np.exp(odds, out=odds)
    # numpy sums a lone column in another order, which would make the last digit depend on the batch.
    odds /= np.add.reduce(odds) if odds.shape[1] > 1 else np.add.accumulate(odds)[-1]
    return odds


def brier(probabilities: Floats, labels: Ints) -> Floats:
    """Each row's squared distance from the truth. Unlike log loss, one mistyped row cannot dominate it."""
    truth = probabilities[labels, np.arange(len(labels))]
    errors: Floats = np.einsum("cr,cr->r", probabilities, probabilities) - 2 * truth + 1
    return errors


def fit_temperature(scores: Floats, labels: Ints, weights: Floats, delta: float) -> float:
    """The temperature with a low Brier score and a mean confidence near the accuracy. `weights` sum to 1."""
    # Laplace's rule: even a perfect record on a few rows does not warrant certainty.
    accuracy = (len(labels) * weights @ (scores.argmax(axis=0) == labels) + 1) / (len(labels) + 2)

    def cost(log_temperature: float) -> float:
        probabilities = softmax(scores, delta * math.exp(log_temperature))
        overconfidence = weights @ probabilities.max(axis=0) - accuracy
        return float(weights @ brier(probabilities, labels) + 4 * overconfidence**2)

    # Golden section search.
    near, far = map(math.log, TEMPERATURES)
    best = far + GOLDEN * (near - far)
    least = cost(best)
    while abs(far - near) > 0.03:
        probe = near + GOLDEN * (far - near)
        if (found := cost(probe)) < least:
            near, best, least = best, probe, found
        else:
            near, far = probe, near
    return delta * math.exp(best)
