"""One whole training: choose, fit on all rows, and report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from app.errors import InvalidInput
from app.svm.basis import count_terms
from app.svm.descent import descend
from app.svm.evaluation import evaluate
from app.svm.exact import solve
from app.svm.familiar import Familiar
from app.svm.model import Model
from app.svm.options import DEFAULT_BASIS, DEFAULT_REGULARIZATION, Options
from app.svm.rows import Floats, Ints, Rows
from app.svm.scaling import Scaled
from app.svm.selection import choose

PLOTTED_ROWS = 1500


@dataclass(frozen=True)
class Training:
    model: Model
    options: Options  # as resolved
    terms: list[str]
    loss: float
    converged: bool
    gap: float | None
    history: list[dict[str, Any]]
    selection: list[dict[str, Any]]
    evaluation: dict[str, Any] | None
    notes: list[str]
    sample: Ints  # positions of a few rows of every class, for a plot


@np.errstate(all="ignore")
def train(
    values: Floats,
    labels: Ints,
    classes: Sequence[str],
    feature_names: Sequence[str],
    row_numbers: Ints,
    options: Options,
    max_coefficients: int,
    progress: Callable[[str, float], None],
) -> Training:
    basis, strength = options.basis or DEFAULT_BASIS, options.regularization or DEFAULT_REGULARIZATION
    if count_terms(basis, len(feature_names)) * len(classes) > max_coefficients:
        raise InvalidInput(f"The limit is {max_coefficients:,} coefficients (WINGSPAN_MAX_COEFFICIENTS).")
    rows, origin = Rows.sort(values, labels)
    trials, evaluation, temperature = [], None, None
    if options.folds and len(rows) >= 2 * options.folds and (rows.counts > 1).sum() > 1:
        part = rows.take(rows.sample(4000, options.seed))
        trials = choose(part, options, max_coefficients, partial(progress, "choosing"))
        best = min(trials, key=lambda trial: trial.log_loss + 0.02 * (trial.basis != "linear"))
        basis, strength, temperature = best.basis, best.regularization, best.temperature
        evaluation = evaluate(part.labels, best.predicted, classes, options.folds)
    scaled = Scaled.fit(rows, basis, options)
    problem, fitting = scaled.problem(strength), partial(progress, "fitting")
    found = (
        solve(problem, progress=fitting) if options.solver == "exact" else descend(problem, options, fitting)
    )
    theta = scaled.unscale(found.theta)
    if not np.isfinite(theta).all():
        raise InvalidInput("The values are too large or too small to compute with. Give them in other units.")
    return Training(
        Model(theta, scaled.transform, temperature, Familiar.fit(rows)),
        replace(options, basis=basis, regularization=strength),
        scaled.transform.names(feature_names),
        found.history[-1].total,
        found.converged,
        found.gap,
        [
            {"iteration": i, "loss": loss.total, "data_loss": loss.data, "regularization_loss": loss.penalty}
            for i, loss in enumerate(found.history)
        ],
        [
            {
                "basis": t.basis,
                "regularization": t.regularization,
                "accuracy": t.accuracy,
                "log_loss": t.log_loss,
            }
            for t in trials
        ],
        evaluation,
        [],
        np.sort(origin[rows.sample(PLOTTED_ROWS, options.seed)]),
    )
