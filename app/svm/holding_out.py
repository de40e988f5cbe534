"""All that is learnt from held-out rows: the choice of a design, its calibration and its accuracy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from app.options import FitOptions
from app.svm import notes
from app.svm.doubt import calibrate
from app.svm.evaluation import evaluate
from app.svm.kinship import MAX_SEARCHED_ROWS, find_kinship
from app.svm.rows import Floats, Ints, Rows
from app.svm.scaling import Design
from app.svm.selection import choose, sample, too_small
from app.svm.sizing import Sizing
from app.version import Candidate, Evaluation


@dataclass(frozen=True)
class Trials:
    design: Design
    regularization: float
    selection: list[Candidate]
    temperature: float
    doubt: Floats | None
    evaluation: Evaluation
    held: Ints  # the rows that were held out
    scores: Floats  # (classes, held)


def hold_out(
    rows: Rows,
    kin: Sequence[Ints],
    classes: Sequence[str],
    sizing: Sizing,
    options: FitOptions,
    progress: Callable[[float], None],
) -> tuple[Trials | None, list[str]]:
    """With notes. There are no trials where no row can be held out."""
    if too_small(rows, options.folds):
        return None, [*notes.on_no_choice()]
    progress(0.0)
    dealt = sample(rows, sizing, options)
    searched = np.arange(len(rows)) if len(rows) <= MAX_SEARCHED_ROWS else dealt
    kinship = find_kinship(rows.take(searched), sizing.features, [numbers[searched] for numbers in kin])
    groups = kinship.groups[searched.searchsorted(dealt)]
    if not np.ptp(groups):
        return None, [*notes.on_one_group()]

    choice = choose(rows.take(dealt), groups, sizing, options, progress)
    best, held = choice.best, dealt[choice.best.held]
    figures = evaluate(rows.labels[held], best.scores.argmax(axis=0), classes, groups[best.held])
    evaluation = Evaluation(**dict(figures), folds=choice.folds)
    selection = [trial.summary() for trial in choice.trials]
    trials = Trials(
        best.design, best.regularization, selection, *calibrate(best, options), evaluation, held, best.scores
    )
    return trials, [
        *notes.on_kinship(kinship),
        *notes.on_choice(choice, len(dealt), len(rows)),
        *notes.on_evaluation(evaluation, options),
    ]
