"""All that is learnt from held-out rows: the choice of a design, its calibration and its accuracy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wingspan.arrays import Ints
from wingspan.schemas.version import Evaluation
from wingspan.svm.pipeline import Prepared
from wingspan.svm.probabilities import Calibration
from wingspan.svm.rows import Rows
from wingspan.svm.selection.budget import Budget
from wingspan.svm.selection.calibration import calibrate
from wingspan.svm.selection.groups import MAX_SEARCHED_ROWS, Grouping, find_groups
from wingspan.svm.selection.metrics import evaluate
from wingspan.svm.selection.search import Choice, choose, has_many_negatives, sample


@dataclass(frozen=True)
class CrossValidation:
    choice: Choice
    grouping: Grouping
    sampled: int  # how many rows were dealt into folds
    held: Ints  # the positions in the whole table of the rows that the best trial scored
    calibration: Calibration
    evaluation: Evaluation


def cross_validate(
    rows: Rows,
    prepared: Prepared,
    declared_groups: Sequence[Ints],
    classes: Sequence[str],
    budget: Budget,
    progress: Callable[[float], None],
) -> CrossValidation | None:
    """None where all rows are of one group, so that none can be held out."""
    progress(0.0)
    features, options = prepared.context.features, prepared.context.options
    sampled = sample(rows, budget, options)
    searched = np.arange(len(rows)) if len(rows) <= MAX_SEARCHED_ROWS else sampled
    declared = [numbers[searched] for numbers in declared_groups]
    grouping = find_groups(prepared.measurements.take(searched), features, declared)
    groups = grouping.groups[searched.searchsorted(sampled)]
    if not np.ptp(groups):
        return None

    signed = has_many_negatives(prepared.measurements.columns[:features, sampled])
    choice = choose(rows.take(sampled), groups, signed, budget, options, progress)
    best, held = choice.best, sampled[choice.best.held]
    figures = evaluate(rows.labels[held], best.scores.argmax(axis=0), classes, groups[best.held])
    evaluation = Evaluation(**dict(figures), folds=choice.folds)
    return CrossValidation(choice, grouping, len(sampled), held, calibrate(best, options), evaluation)
