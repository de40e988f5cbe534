"""How sure a model may be, of whole rows and of rows with gaps, going by held-out ones."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.schemas.options import FitOptions
from wingspan.svm.probabilities import Calibration
from wingspan.svm.selection.conformal import shortlist_thresholds
from wingspan.svm.selection.folds import Fold
from wingspan.svm.selection.temperature import fit_gap_exponents, fit_temperature
from wingspan.svm.selection.trials import Trial, held_measurements

INSISTENCE = 40  # on a mean confidence that matches the accuracy
FEWEST_WHOLE_ROWS = 50
MASKED_ROWS = 1_500
MASKED_WEIGHT = 80  # rows for each column: real rows with gaps, where there are many, have the say


class _Scored(NamedTuple):
    """Held-out rows, which are the last axis of each array."""

    scores: Floats
    labels: Ints
    gaps: Bools
    weights: Floats

    def take(self, rows: Bools | Ints) -> "_Scored":
        return _Scored(self.scores[:, rows], self.labels[rows], self.gaps[:, rows], self.weights[rows])


def calibrate(trial: Trial, options: FitOptions) -> Calibration:
    table = trial.models[0].fold.table
    temperatures = _temperatures(trial, options)
    return _with_thresholds(
        temperatures, trial.scores, held_measurements(trial.models), table.labels[trial.held]
    )


def recalibrate(
    usual: Calibration, scores: Floats, columns: Floats, labels: Ints, weights: Floats, options: FitOptions
) -> Calibration:
    """For other held-out rows. Gaps raise the new temperature as they do the usual one."""
    without_gaps = scores / usual.gap_factors(columns)
    temperature = fit_temperature(without_gaps, labels, weights / weights.sum(), options.delta, INSISTENCE)
    # A new source is never a reason to be surer.
    cautious = usual._replace(temperature=max(temperature, usual.temperature))
    return _with_thresholds(cautious, scores, columns, labels)


def _with_thresholds(calibration: Calibration, scores: Floats, columns: Floats, labels: Ints) -> Calibration:
    is_known = np.isfinite(scores[labels, np.arange(len(labels))])
    thresholds = shortlist_thresholds(calibration.probabilities(scores, columns), labels, is_known)
    return calibration._replace(thresholds=thresholds)


def _temperatures(trial: Trial, options: FitOptions) -> Calibration:
    table = trial.models[0].fold.table
    labels = table.labels[trial.held]
    # A row whose class its fold lacks counts here, since new specimens will be of new classes as often.
    weights = table.weights(options.class_weight)[labels]
    held = _Scored(trial.scores, labels, np.isnan(held_measurements(trial.models)), weights / weights.mean())

    has_gaps = np.logical_or.reduce(held.gaps)
    whole = held.take(~has_gaps) if np.count_nonzero(~has_gaps) >= FEWEST_WHOLE_ROWS else held
    shares = whole.weights / whole.weights.sum()
    temperature = fit_temperature(whole.scores, whole.labels, shares, options.delta, INSISTENCE)
    if options.missing == "skip" or len(held.gaps) == 1:
        return Calibration(temperature, None)

    parts = [held.take(has_gaps), *_with_values_masked(trial, held, options.seed)]
    gappy = _Scored(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))
    if not len(gappy.labels):
        return Calibration(temperature, None)
    return Calibration(temperature, fit_gap_exponents(*gappy, temperature))


def _with_values_masked(trial: Trial, held: _Scored, seed: int) -> Iterator[_Scored]:
    """A table may have few gaps or none, and later rows many. So some held-out values are hidden."""
    random, parts = np.random.default_rng(seed), _parts(trial.models[0].fold)
    columns = len(held.gaps)
    per_fold = int(np.clip(2e9 / columns**3, 100, MASKED_ROWS)) // len(trial.models)
    weight = min(1.0, MASKED_WEIGHT * columns / (per_fold * len(trial.models)))
    start = 0
    for model in trial.models:
        size = len(model.fold.held)
        rows = start + random.permutation(max(per_fold, size))[:per_fold] % size
        start += size
        hidden, pipeline = _random_gaps(parts.max() + 1, per_fold, random)[parts], model.pipeline
        masked = pipeline.measurements(
            np.where(hidden, np.nan, model.fold.table.columns[:, trial.held[rows]])
        )
        has_measurement = ~np.isnan(pipeline.without_categories(masked)).all(axis=0)
        rows, masked = rows[has_measurement], masked[:, has_measurement]
        scores = model.scores(pipeline.terms(pipeline.inputs(masked)))
        yield _Scored(scores, held.labels[rows], np.isnan(masked), weight * held.weights[rows])


def _parts(fold: Fold) -> Ints:
    """A number for each of the table's columns. A landmark's two share one, since they are lost together."""
    parts = np.arange(len(fold.table.columns))
    if landmarks := fold.context.landmarks:
        parts[landmarks.y] = landmarks.x
    return np.unique(parts, return_inverse=True)[1]


def _random_gaps(columns: int, rows: int, random: np.random.Generator) -> Bools:
    """Half the rows lose one column, and the others any number but all."""
    lost = np.where(random.random(rows) < 0.5, 1, random.integers(1, columns, rows))
    return np.asarray(random.random((columns, rows)).argsort(axis=0) < lost)
