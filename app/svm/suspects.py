"""The rows that a model would sooner give to another class."""

from typing import NamedTuple

import numpy as np

from app.svm.model import Model
from app.svm.rows import Floats, Ints, Rows

MOST_SUSPECTS = 50


class Suspicion(NamedTuple):
    row: int
    likelier: int
    probability: float


def find_suspects(
    model: Model, rows: Rows, complete: Rows, held: Ints, held_scores: Floats
) -> list[Suspicion]:
    """Worst first. A row is judged by the fold that held it out or, in a large table, by the final model."""
    others = _furthest_behind(model, complete, held) if len(held) < len(rows) else held[:0]
    judged = np.concatenate([held, others])
    scores = np.hstack([held_scores, model.theta.T @ model.basis.terms(complete.columns[:, others])])
    probabilities = model.probabilities(scores, rows.columns[:, judged])
    best, own = probabilities.max(axis=0), scores[rows.labels[judged], np.arange(len(judged))]
    behind = scores.max(axis=0) - own
    # A fold that lacks a row's class says nothing about that row.
    doubted = np.flatnonzero((behind > 0) & np.isfinite(own) & (best > 0.5))
    worst = doubted[np.lexsort([-behind[doubted], -best[doubted]])][:MOST_SUSPECTS]
    return [Suspicion(int(judged[at]), int(scores[:, at].argmax()), float(best[at])) for at in worst]


def _furthest_behind(model: Model, rows: Rows, held: Ints) -> Ints:
    behind = np.empty(len(rows))
    for label, block in rows.blocks(sum(model.theta.shape)):
        scores = model.theta.T @ model.basis.terms(rows.columns[:, block])
        behind[block] = scores.max(axis=0) - scores[label]
    behind[held] = 0
    wrong = np.flatnonzero(behind > 0)
    return wrong[np.argsort(-behind[wrong])[: 4 * MOST_SUSPECTS]]
