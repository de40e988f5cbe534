"""The folds of cross-validation. Nothing that is fitted in a fold has seen that fold's rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.svm.pipeline import Prepared, prepare
from wingspan.svm.preprocessing.step import Context
from wingspan.svm.rows import Rows


@dataclass(frozen=True)
class Fold:
    table: Rows  # all rows, as the table has them
    context: Context  # of the whole table
    inside: Ints
    held: Ints

    @cached_property
    def classes(self) -> Ints:
        """Those that have a row inside."""
        return np.unique(self.table.labels[self.inside])

    @cached_property
    def prepared(self) -> Prepared:
        context = self.context
        return prepare(self.table.take(self.inside), context.categories, context.options, context.landmarks)

    @cached_property
    def held_measurements(self) -> Floats:
        return self.prepared.pipeline.measurements(self.table.columns[:, self.held])

    @cached_property
    def held_inputs(self) -> Floats:
        return self.prepared.pipeline.inputs(self.held_measurements)


def stratified_group_folds(rows: Rows, groups: Ints, count: int, context: Context) -> list[Fold]:
    """Whole groups, the largest first, each to the fold that has the least of its class and then of all."""
    _, first, which, counts = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    labels, folds = rows.labels[first], range(min(count, len(first)))
    # Rows come in order of size, and are shuffled only among their neighbours. So no fold takes all of a
    # class's small or large specimens, which would understate what the whole table teaches.
    places = np.arange(len(first)) + count * np.random.default_rng(context.options.seed).random(len(first))
    order = np.lexsort([places, labels, -counts])
    of_class, of_all = [[0 for _ in folds] for _ in rows.counts], [0 for _ in folds]
    number = np.empty_like(order)
    for group, label, size in zip(
        order.tolist(), labels[order].tolist(), counts[order].tolist(), strict=True
    ):
        *_, fold = min(zip(of_class[label], of_all, folds, strict=True))
        of_class[label][fold] += size
        of_all[fold] += size
        number[group] = fold
    masks = (number[which] == fold for fold in folds)
    return [Fold(rows, context, np.flatnonzero(~held), np.flatnonzero(held)) for held in masks]
