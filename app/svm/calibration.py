"""Probabilities from scores: softmax(scores / temperature), with scores as (classes, rows)."""

import numpy as np

from app.svm.rows import Floats, Ints


def softmax(scores: Floats, temperature: float) -> Floats:
    behind = scores - np.maximum.reduce(scores)
    # The nudge keeps a class that is behind by a rounding error from drawing level with the winner.
    odds: Floats = np.exp(behind / temperature + 1e-15 * np.sign(behind))
    odds /= np.add.reduce(odds)
    return odds


def fit_temperature(scores: Floats, labels: Ints, weights: Floats, delta: float) -> float:
    """The temperature of least log loss. A score of −∞ marks a class that the row's fold lacked."""
    behind = np.maximum(scores - scores.max(axis=0), -1e6 * delta) / delta
    truth = behind[labels, np.arange(len(labels))]
    low, high, sharpness = 0.01, 20.0, 1.5
    for _ in range(30):
        odds = np.exp(sharpness * behind)
        total = odds.sum(axis=0)
        odds *= behind
        mean = odds.sum(axis=0) / total
        slope = weights @ (mean - truth)
        curvature = weights @ (np.einsum("cr,cr->r", odds, behind) / total - mean**2)
        low, high = (low, sharpness) if slope > 0 else (sharpness, high)
        newton = sharpness - slope / curvature
        if abs(newton - sharpness) < 1e-4 * sharpness:
            break
        sharpness = newton if low < newton < high else (low * high) ** 0.5
    return float(delta / sharpness)
