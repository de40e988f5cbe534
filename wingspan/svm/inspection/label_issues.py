"""The rows that a model would sooner give to another class."""

from typing import NamedTuple

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.svm.pipeline import Pipeline
from wingspan.svm.probabilities import Calibration
from wingspan.svm.rows import Rows

MOST_ISSUES = 50


class LabelIssue(NamedTuple):
    row: int
    likelier: int
    probability: float


def find_label_issues(rows: Rows, judged: Ints, scores: Floats, calibration: Calibration) -> list[LabelIssue]:
    """Worst first. `scores` are (classes, judged), for the rows at the positions `judged`."""
    probabilities = calibration.probabilities(scores, rows.columns[:, judged])
    best, own = probabilities.max(axis=0), scores[rows.labels[judged], np.arange(len(judged))]
    behind = scores.max(axis=0) - own
    # A fold that lacks a row's class says nothing about that row.
    doubted = np.flatnonzero((behind > 0) & np.isfinite(own) & (best > 0.5))
    worst = doubted[np.lexsort([-behind[doubted], -best[doubted]])][:MOST_ISSUES]
    return [LabelIssue(int(judged[at]), int(scores[:, at].argmax()), float(best[at])) for at in worst]


def furthest_behind(pipeline: Pipeline, theta: Floats, inputs: Rows, held: Ints) -> tuple[Ints, Floats]:
    """Of the rows that no fold held out, those that the final model gets most wrong, and their scores."""
    behind = np.zeros(len(inputs))
    if len(held) < len(inputs):
        for label, block in inputs.blocks(sum(theta.shape)):
            scores = theta.T @ pipeline.terms(inputs.columns[:, block])
            behind[block] = scores.max(axis=0) - scores[label]
        behind[held] = 0
    wrong = np.flatnonzero(behind > 0)
    worst = wrong[np.argsort(-behind[wrong])[: 4 * MOST_ISSUES]]
    return worst, theta.T @ pipeline.terms(inputs.columns[:, worst])
