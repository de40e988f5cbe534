"""Choosing the basis and λ by cross-validation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from app.svm.basis import BASES, count_terms
from app.svm.calibration import fit_temperature, softmax
from app.svm.descent import descend
from app.svm.exact import solve
from app.svm.options import DEFAULT_BASIS, DEFAULT_REGULARIZATION, Options
from app.svm.rows import Floats, Ints, Rows
from app.svm.scaling import Scaled


class Trial(NamedTuple):
    basis: str
    regularization: float
    predicted: Ints
    temperature: float
    accuracy: float
    log_loss: float


def choose(
    rows: Rows, options: Options, max_coefficients: int, progress: Callable[[float], None]
) -> list[Trial]:
    exact = options.solver == "exact"
    size = {basis: count_terms(basis, len(rows.columns)) * len(rows.counts) for basis in BASES}
    bases = [b for b in BASES if size[b] <= min(max_coefficients, 200)] if exact else []
    bases = [options.basis] if options.basis else bases or [DEFAULT_BASIS]
    fold = np.empty(len(rows), dtype=np.intp)
    labels = rows.labels
    order = np.lexsort((np.random.default_rng(options.seed).random(len(rows)), labels))
    fold[order] = np.arange(len(rows)) % options.folds
    trials = []
    for done, basis in enumerate(bases):
        strength = options.regularization or DEFAULT_REGULARIZATION
        scores: Floats = np.full((len(rows.counts), len(rows)), -np.inf)
        for number in range(options.folds):
            inside, held = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
            scaled = Scaled.fit(rows.take(inside), basis, options)
            problem = scaled.problem(strength)
            found = solve(problem, 1e-3) if exact else descend(problem, options, lambda fraction: None)
            terms = scaled.transform.terms(rows.columns[:, held])
            scores[np.ix_(np.unique(labels[inside]), held)] = scaled.unscale(found.theta).T @ terms
        known = np.flatnonzero(np.isfinite(scores[labels, np.arange(len(rows))]))
        temperature = fit_temperature(scores[:, known], labels[known], np.ones(len(known)), options.delta)
        loss = -np.log(softmax(scores, temperature)[labels[known], known] + 1e-12).mean()
        predicted = scores.argmax(axis=0)
        trials.append(
            Trial(basis, strength, predicted, temperature, float(np.mean(predicted == labels)), float(loss))
        )
        progress((done + 1) / len(bases))
    return trials
