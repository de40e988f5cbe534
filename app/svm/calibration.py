"""Probabilities from scores: softmax(scores / temperature), with scores as (classes, rows)."""

import math

import numpy as np

from app.svm.rows import Bools, Floats, Ints

TEMPERATURES = (0.03, 300.0)  # the range searched, in units of Δ
GRID = 2.0**48
GOLDEN = (math.sqrt(5) - 1) / 2


def softmax(scores: Floats, temperature: float | Floats) -> Floats:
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


def fit_temperature(
    scores: Floats, labels: Ints, weights: Floats, delta: float, insistence: float = 4
) -> float:
    """The temperature with a low Brier score and a mean confidence near the accuracy. `weights` sum to 1."""
    # Laplace's rule: even a perfect record on a few rows does not warrant certainty.
    accuracy = (len(labels) * weights @ (scores.argmax(axis=0) == labels) + 1) / (len(labels) + 2)

    behind = ((scores - scores.max(axis=0)) / delta).clip(-1e4).astype(np.float32)
    own = labels, np.arange(len(labels))

    def cost(log_temperature: float) -> float:
        odds = np.exp(np.maximum(behind * np.float32(math.exp(-log_temperature)), -30))
        confidence = 1 / odds.sum(axis=0)
        errors = np.einsum("cr,cr->r", odds, odds) * confidence**2 - 2 * odds[own] * confidence
        return float(weights @ errors + insistence * (weights @ confidence - accuracy) ** 2)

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


def warmth(gaps: Bools, doubt: Floats) -> Floats:
    """What each row's temperature is multiplied by, for its `gaps` (columns, rows).

    `doubt` has an exponent for each column, and a last one for the square of the share of columns missing.
    """
    exponents: Floats = np.add.accumulate(_signs_of_doubt(gaps) * doubt[:, None])[-1]
    return np.exp(exponents)


def fit_doubt(scores: Floats, labels: Ints, gaps: Bools, weights: Floats, temperature: float) -> Floats:
    """The exponents at which confidence matches accuracy, among the rows that lack each column."""
    signs, doubt = _signs_of_doubt(gaps), np.zeros(len(gaps) + 1)
    right, behind = scores.argmax(axis=0) == labels, np.minimum(scores.max(axis=0) - scores, 1e30)
    for _ in range(10):  # Newton's method
        temperatures = temperature * warmth(gaps, doubt)
        probabilities = softmax(scores, temperatures)
        confidence = probabilities.max(axis=0)
        fall = confidence * np.einsum("cr,cr->r", probabilities, behind) / temperatures
        # The ridge is worth about two rows, which hold that a gap changes nothing.
        hessian = (signs * weights * np.maximum(fall, 0.05)) @ signs.T + 0.3 * np.eye(len(doubt))
        step = np.linalg.solve(hessian, signs @ (weights * (confidence - right)) - 0.3 * doubt)
        doubt += step / max(1.0, np.abs(step @ signs).max())
    return doubt


def _signs_of_doubt(gaps: Bools) -> Floats:
    return np.vstack([gaps, np.square(gaps.mean(axis=0))])
