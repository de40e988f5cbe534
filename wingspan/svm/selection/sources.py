"""Specimens from elsewhere.

Specimens of one site or collector resemble each other, so ordinary folds measure how well a model names
more of the same. Folds of whole sources, with the design already chosen, measure how well it names others.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.dataset import NO_VALUE
from wingspan.schemas.options import FitOptions
from wingspan.schemas.version import Elsewhere
from wingspan.svm.grouping.neighbours import nearest, patch, standardised
from wingspan.svm.preprocessing.step import Context
from wingspan.svm.probabilities import Calibration
from wingspan.svm.rows import Rows
from wingspan.svm.selection.budget import Budget
from wingspan.svm.selection.calibration import recalibrate
from wingspan.svm.selection.conformal import certainties
from wingspan.svm.selection.folds import Fold
from wingspan.svm.selection.metrics import interval_over_groups
from wingspan.svm.selection.search import fit_more_folds
from wingspan.svm.selection.trials import Trial, held_measurements

LEAST_TRAINING_SHARE = 0.2  # of the table. A model of less says nothing of the model of all.
# Of held-out rows whose class their fold knows. With fewer, the sources only stand for the classes.
FEWEST_TESTABLE, LEAST_TESTABLE_SHARE = 30, 0.1
OVERCONFIDENCE = 0.02  # on new sources, below which one calibration serves for both


class NewSources(NamedTuple):
    figures: Elsewhere
    calibration: Calibration | None  # None where the ordinary one will do


def choose_source(rows: Rows, features: int, columns: Mapping[str, Ints]) -> str | None:
    """The column whose like rows are most often neighbours, beyond chance. `rows` hold measurements."""
    if len(columns) < 2:
        return next(iter(columns), None)
    own_rows, nearest_rows = [], []
    for start, points in zip(rows.starts, standardised(rows, features), strict=True):
        if len(points) > 2:
            chosen = patch(points)
            own_rows.append(start + chosen)
            nearest_rows.append(start + chosen[nearest(points[chosen], 2).rows[:, 1]])

    def evidence(name: str) -> tuple[float, int]:
        values, alike, by_chance = columns[name], 0.0, 0.0
        for own, near in zip(own_rows, nearest_rows, strict=True):
            alike += np.count_nonzero((values[own] == values[near]) & (values[own] != NO_VALUE))
            counts = np.bincount(values[own][values[own] != NO_VALUE])
            by_chance += float(counts @ (counts - 1)) / (len(own) - 1)
        # Where none shows any, the one that tells the most rows apart.
        return _surprise(alike, by_chance, sum(map(len, own_rows))), len(np.unique(values))

    return max(columns, key=evidence)


def hold_out_sources(
    table: Rows, sources: Ints, best: Trial, usual: Calibration, budget: Budget, options: FitOptions
) -> NewSources | None:
    """None if too few rows could be named by a model of the other sources."""
    folds = _folds(table, sources, best.models[0].fold.context)
    known = [np.isin(table.labels[fold.held], fold.classes) for fold in folds]
    if sum(map(np.sum, known)) < max(FEWEST_TESTABLE, LEAST_TESTABLE_SHARE * sum(map(len, known))):
        return None
    models = fit_more_folds(folds, best.design, best.regularization, budget, options)
    if not models:
        return None
    held = np.concatenate([model.fold.held for model in models])
    scores = np.hstack([model.scores(model.held_terms) for model in models])
    columns = held_measurements(models)
    labels = table.labels[held]

    right = scores.argmax(axis=0) == labels
    weights = table.weights(options.class_weight)[labels]
    overconfidence = np.average(usual.probabilities(scores, columns).max(axis=0) - right, weights=weights)
    cautious = None
    if overconfidence > OVERCONFIDENCE:
        cautious = recalibrate(usual, scores, columns, labels, weights, options)
    figures = Elsewhere(
        accuracy=right.mean(),
        interval=interval_over_groups(right, sources[held]),
        sources=len(np.unique(sources[held])),
        rows=len(held),
        unknown_classes=np.isinf(scores[labels, np.arange(len(held))]).mean(),
        coverage=certainties((cautious or usual).probabilities(scores, columns), labels),
    )
    return NewSources(figures, cautious)


def _surprise(found: float, expected: float, count: int) -> float:
    """The log likelihood ratio of finding so many more in `count` than were `expected`."""
    if not 0 < expected < found:
        return 0.0
    rest = (count - found) * np.log((count - found) / (count - expected)) if found < count else 0
    return float(found * np.log(found / expected) + rest)


def _folds(table: Rows, sources: Ints, context: Context) -> list[Fold]:
    # A row that names no source may be from the one that is held out, so it takes no part.
    named = np.flatnonzero(sources != NO_VALUE)
    fold_of_row, folds = _deal(sources[named], context.options.folds), []
    for number in np.unique(fold_of_row):
        inside, held = named[fold_of_row != number], named[fold_of_row == number]
        if len(inside) >= LEAST_TRAINING_SHARE * len(table):
            folds.append(_fold(table, inside, held, context))
    return folds


def _deal(sources: Ints, folds: int) -> Ints:
    """Each row's fold. Whole sources go, the largest first, each to the fold that has the fewest rows."""
    _, which, sizes = np.unique(sources, return_inverse=True, return_counts=True)
    totals, fold_of_source = np.zeros(min(folds, len(sizes))), np.empty_like(sizes)
    for source in np.argsort(-sizes, kind="stable"):
        fold_of_source[source] = totals.argmin()
        totals[fold_of_source[source]] += sizes[source]
    return fold_of_source[which]


def _fold(table: Rows, inside: Ints, held: Ints, context: Context) -> Fold:
    """A category's value that the fold never saw is a gap, as it will be in a row from a new source."""
    columns: Floats = table.columns.copy() if context.categories else table.columns
    for codes in columns[len(columns) - len(context.categories) :]:
        codes[~np.isin(codes, codes[inside])] = np.nan
    return Fold(table.with_columns(columns), context, inside, held)
