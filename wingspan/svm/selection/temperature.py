"""Temperature scaling: the temperatures at which held-out rows are as often right as the model is sure."""

import math

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.svm.probabilities import gap_factors, gap_terms, softmax

TEMPERATURES = (0.03, 300.0)  # the range searched, in units of Δ
GOLDEN = (math.sqrt(5) - 1) / 2
RIDGE = 0.3  # worth about two rows, which hold that a gap changes nothing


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


def fit_gap_exponents(
    scores: Floats, labels: Ints, gaps: Bools, weights: Floats, temperature: float
) -> Floats:
    """The exponents at which confidence matches accuracy, among the rows that lack each column."""
    terms, exponents = gap_terms(gaps), np.zeros(len(gaps) + 1)
    right, behind = scores.argmax(axis=0) == labels, np.minimum(scores.max(axis=0) - scores, 1e30)
    for _ in range(10):  # Newton's method
        temperatures = temperature * gap_factors(gaps, exponents)
        probabilities = softmax(scores, temperatures)
        confidence = probabilities.max(axis=0)
        fall = confidence * np.einsum("cr,cr->r", probabilities, behind) / temperatures
        hessian = (terms * weights * np.maximum(fall, 0.05)) @ terms.T + RIDGE * np.eye(len(exponents))
        step = np.linalg.solve(hessian, terms @ (weights * (confidence - right)) - RIDGE * exponents)
        exponents += step / max(1.0, np.abs(step @ terms).max())
    return exponents
