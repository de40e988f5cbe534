"""Choosing the basis and λ by held-out Brier score, within a fixed budget of work.

Each basis is tried at one λ. For the two best, λ then moves in steps of ten while that clearly helps. The
plainest basis that is nearly as good as the best wins. Work is counted, not timed, so results repeat.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.options import DEFAULT_BASIS, DEFAULT_REGULARIZATION, FitOptions
from app.svm.basis import BASES, LINEAR, LOG, LOG_QUADRATIC, QUADRATIC, Basis, Logs, Products
from app.svm.rows import Rows
from app.svm.validation import Trial, cross_validate

BUDGET = 16e9  # in the units of `_work`: ten to twenty seconds of one core
MIN_ROWS, MAX_ROWS = 10, 6_000
STRENGTHS = (1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6)
NEGLIGIBLE = 0.004  # a gain in Brier score that is not worth a richer basis


@dataclass(frozen=True)
class Choice:
    best: Trial
    trials: list[Trial]
    rows: Rows  # those that were cross-validated
    cut_short: bool  # whether the budget left something untried


def too_small(rows: Rows, folds: int) -> bool:
    return len(rows) < max(MIN_ROWS, folds) or int(np.count_nonzero(rows.counts > 1)) < 2


def choose(
    rows: Rows, options: FitOptions, fits: Callable[[Basis], bool], progress: Callable[[float], None]
) -> Choice | None:
    """The best of the bases that `fits` allows, or None if even one trial is far beyond the budget."""
    bases = [basis for basis in _candidates(rows, options) if fits(basis)]
    first = LOG if LOG in bases else bases[0]  # if only one can be tried: sizes vary by ratios
    rows = _affordable_sample(rows, first, options)
    if _work(rows, first, options) > 10 * BUDGET:
        return None
    trials: list[Trial] = []
    spent = 0.0
    # Where quadratics are dear, tuning the likelier one is a better use of the budget than trying both.
    cut_short = {LOG_QUADRATIC, QUADRATIC} <= {*bases} and _work(rows, QUADRATIC, options) > BUDGET / 8
    if cut_short:
        bases.remove(QUADRATIC)

    def attempt(basis: Basis, strength: float) -> Trial | None:
        nonlocal spent, cut_short
        work = _work(rows, basis, options)
        if trials and spent + work > BUDGET:
            cut_short = True
            return None
        spent += work
        trials.append(cross_validate(rows, basis, strength, options))
        progress(min(0.99, max(spent / BUDGET, len(trials) / (len(trials) + 3))))
        return trials[-1]

    strength = options.regularization or DEFAULT_REGULARIZATION
    tuning = options.regularization is None and options.solver == "exact"
    plentiful = len(rows) >= 30 * LINEAR.count_terms(len(rows.columns))
    if tuning and plentiful:
        strength = 1e-4
    for basis in sorted(bases, key=lambda basis: basis != first):
        attempt(basis, strength)
    finalists = sorted(trials, key=lambda trial: trial.brier)
    if tuning:
        finalists[:2] = [_tune(trial, attempt, weaken_first=plentiful) for trial in finalists[:2]]
    enough = min(trial.brier for trial in finalists) + NEGLIGIBLE
    best = min((trial for trial in finalists if trial.brier <= enough), key=lambda t: bases.index(t.basis))
    return Choice(best, trials, rows, cut_short)


def _candidates(rows: Rows, options: FitOptions) -> list[Basis]:
    if options.basis or options.solver != "exact":
        return [BASES[options.basis or DEFAULT_BASIS]]
    signed = np.count_nonzero(rows.columns < 0) > 0.1 * rows.columns.size  # a log would flatten all of those
    sparse = len(rows) < 3 * QUADRATIC.count_terms(len(rows.columns))
    return [
        basis
        for basis in BASES.values()
        if not (signed and Logs in basis.steps) and not (sparse and Products in basis.steps)
    ]


def _tune(trial: Trial, attempt: Callable[[Basis, float], Trial | None], weaken_first: bool) -> Trial:
    """Move λ one way or, if that hurts, the other, while each step gains more than its standard error."""
    start = STRENGTHS.index(trial.regularization)
    weaker, stronger = STRENGTHS[start + 1 :], STRENGTHS[start - 1 :: -1]
    for path in (weaker, stronger) if weaken_first else (stronger, weaker):
        for strength in path:
            if (other := attempt(trial.basis, strength)) is None:
                return trial
            gains = trial.errors - other.errors
            if gains.sum() <= max(NEGLIGIBLE / 4, gains.std() * len(gains) ** 0.5):
                break
            trial = other
        if trial.regularization != STRENGTHS[start] or gains.sum() > -NEGLIGIBLE / 4:
            break
    return trial


def _affordable_sample(rows: Rows, basis: Basis, options: FitOptions) -> Rows:
    classes, size = len(rows.counts), min(len(rows), MAX_ROWS)
    while size > 16 * classes and _work(rows, basis, options, size) > BUDGET / 2:
        size = size * 3 // 4
    if size == len(rows):
        return rows
    # Rare classes get a few rows more than their share, but too few to shift the accuracy.
    sample = rows.take(rows.sample(size, options.seed, at_least=max(2, size // (100 * classes))))
    return rows if too_small(sample, options.folds) else sample


def _work(rows: Rows, basis: Basis, options: FitOptions, size: int | None = None) -> float:
    """About how many operations it takes to cross-validate these rows, or `size` of them, once."""
    classes, terms = len(rows.counts), basis.count_terms(len(rows.columns))
    pairs = (size or len(rows)) * (classes - 1)
    if options.solver != "exact":
        return options.folds * options.iterations * pairs * (terms + 6)
    return options.folds * (3 * pairs * terms * (terms + 40) + (terms * classes) ** 3)
