"""All that is learnt from held-out rows: the choice of a design, its calibrations and its accuracy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Bools, Ints
from wingspan.dataset import Dataset
from wingspan.schemas.version import Evaluation
from wingspan.svm.grouping.groups import MAX_SEARCHED_ROWS, Grouping, find_groups
from wingspan.svm.grouping.repeats import MOST_REPEATS
from wingspan.svm.inspection.typicality import Typicality
from wingspan.svm.pipeline import Prepared
from wingspan.svm.probabilities import Calibration
from wingspan.svm.rows import Rows
from wingspan.svm.selection.budget import Budget
from wingspan.svm.selection.calibration import calibrate
from wingspan.svm.selection.conformal import certainties
from wingspan.svm.selection.folds import Fold, stratified_group_folds
from wingspan.svm.selection.metrics import evaluate
from wingspan.svm.selection.novelty import calibrate_typicality
from wingspan.svm.selection.search import Choice, choose, has_many_negatives, sample
from wingspan.svm.selection.sources import choose_source, hold_out_sources
from wingspan.svm.selection.trials import held_measurements

FOLDS_FOR_TYPICALITY = 5  # where `folds` is 0


class Split(NamedTuple):
    """The rows that cross-validation works on, and what is known of them."""

    sampled: Ints  # their positions among all rows
    grouping: Grouping
    groups: Ints  # (sampled,)
    folds: Sequence[Fold]  # just one if all rows are of one group
    source: str | None
    sources: Ints | None  # (sampled,)

    @property
    def unrepeated(self) -> Bools:
        """(sampled,) one row of each specimen, and every row of a larger group, such as a site."""
        labels = self.folds[0].table.labels
        chosen = np.bincount(self.groups)[self.groups] > MOST_REPEATS
        chosen[np.unique(self.groups * (labels[-1] + 1) + labels, return_index=True)[1]] = True
        return chosen


@dataclass(frozen=True)
class CrossValidation:
    choice: Choice
    held: Ints  # the positions among all rows of those that the best trial scored
    calibration: Calibration
    new_source_calibration: Calibration | None
    typicality: Typicality | None
    evaluation: Evaluation


def split_rows(dataset: Dataset, rows: Rows, order: Ints, prepared: Prepared, budget: Budget) -> Split:
    """`order` is where in the dataset each of the sorted `rows` came from."""
    features, options = prepared.context.features, prepared.context.options
    sampled = sample(rows, budget, options)
    searched = np.arange(len(rows)) if len(rows) <= MAX_SEARCHED_ROWS else sampled
    declared = [numbers[order[searched]] for numbers in dataset.groups]
    ids = {name: numbers[order[searched]] for name, numbers in dataset.possible_ids.items()}
    grouping = find_groups(prepared.measurements.take(searched), features, declared, ids)
    groups = grouping.groups[searched.searchsorted(sampled)]
    count = options.folds or FOLDS_FOR_TYPICALITY
    folds = stratified_group_folds(rows.take(sampled), groups, count, prepared.context)
    sources = {name: numbers[order[sampled]] for name, numbers in dataset.possible_sources.items()}
    source = choose_source(prepared.measurements.take(sampled), features, sources)
    return Split(sampled, grouping, groups, folds, source, sources[source] if source else None)


def cross_validate(
    split: Split,
    prepared: Prepared,
    classes: Sequence[str],
    budget: Budget,
    progress: Callable[[float], None],
) -> CrossValidation:
    progress(0.0)
    features, options, table = prepared.context.features, prepared.context.options, split.folds[0].table
    signed = has_many_negatives(prepared.measurements.columns[:features, split.sampled])
    choice = choose(split.folds, signed, budget, options, progress)
    best = choice.best
    labels, calibration = table.labels[best.held], calibrate(best, options)
    scores_by_fold = [model.scores(model.held_terms) for model in best.models]
    novelty = calibrate_typicality([model.fold for model in best.models], scores_by_fold)
    elsewhere = None
    if split.sources is not None:
        elsewhere = hold_out_sources(table, split.sources, best, calibration, budget, options)

    evaluation = Evaluation(
        **dict(evaluate(labels, best.scores.argmax(axis=0), classes, split.groups[best.held])),
        folds=choice.folds,
        coverage=certainties(calibration.probabilities(best.scores, held_measurements(best.models)), labels),
        elsewhere=elsewhere.figures if elsewhere else None,
        new_class_caught=novelty.new_class_caught if novelty else None,
    )
    return CrossValidation(
        choice=choice,
        held=split.sampled[best.held],
        calibration=calibration,
        new_source_calibration=elsewhere.calibration if elsewhere else None,
        typicality=novelty.typicality if novelty else None,
        evaluation=evaluation,
    )


def typicality_alone(split: Split) -> Typicality | None:
    """For a training that chooses and evaluates nothing. It needs no fit of theta."""
    novelty = calibrate_typicality(split.folds, [None] * len(split.folds))
    return novelty.typicality if novelty else None
