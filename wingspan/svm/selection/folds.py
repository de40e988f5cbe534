"""The folds of cross-validation. Nothing that is fitted in a fold has seen that fold's rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.schemas.options import FitOptions
from wingspan.svm.pipeline import Prepared, prepare
from wingspan.svm.rows import Rows


@dataclass(frozen=True)
class Fold:
    table: Rows  # all rows, as the table has them
    categories: Sequence[int]  # how many values each has
    options: FitOptions
    inside: Ints
    held: Ints

    @cached_property
    def classes(self) -> Ints:
        """Those that have a row inside."""
        return np.unique(self.table.labels[self.inside])

    @cached_property
    def prepared(self) -> Prepared:
        return prepare(self.table.take(self.inside), self.categories, self.options)

    @cached_property
    def held_inputs(self) -> Floats:
        pipeline = self.prepared.pipeline
        return pipeline.inputs(pipeline.measurements(self.table.columns[:, self.held]))


def stratified_group_folds(
    rows: Rows, groups: Ints, categories: Sequence[int], count: int, options: FitOptions
) -> list[Fold]:
    """Whole groups, the largest first, each to the fold that has the least of its class and then of all."""
    _, first, which, counts = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    labels, folds = rows.labels[first], range(min(count, len(first)))
    # Rows come in order of size, and are shuffled only among their neighbours. So no fold takes all of a
    # class's small or large specimens, which would understate what the whole table teaches.
    places = np.arange(len(first)) + count * np.random.default_rng(options.seed).random(len(first))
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
    return [Fold(rows, categories, options, np.flatnonzero(~held), np.flatnonzero(held)) for held in masks]
