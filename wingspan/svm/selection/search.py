"""Choosing the basis, the whitening and λ by held-out Brier score, within a fixed budget of work.

Designs are tried from plain to rich, each with λ falling in steps of ten while that helps. The plainest that
is nearly as good as the best wins. Work is counted, not timed, so results repeat.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.schemas.options import DEFAULT_REGULARIZATION, FitOptions
from wingspan.svm.preprocessing.bases import (
    BASES,
    LANDMARKS,
    LINEAR,
    LOG,
    LOG_QUADRATIC,
    QUADRATIC,
    Basis,
    Design,
)
from wingspan.svm.rows import Rows
from wingspan.svm.selection.budget import Budget, default_design
from wingspan.svm.selection.folds import Fold
from wingspan.svm.selection.trials import (
    EVALUATIONS,
    FIRST_EVALUATIONS,
    FoldModel,
    Trial,
    regularization_path,
    score_trial,
)

# In the units of `Budget.pass_work`, of which one core does about ten thousand million a second.
CHOOSING_BUDGET, JUDGING_BUDGET = 4e10, 2e10
MIN_ROWS, MAX_ROWS = 10, 6_000
ROWS_PER_COEFFICIENT = 20  # a sample with fewer would understate the accuracy
ENOUGH_HELD_OUT = 700  # rows, to tell designs apart
STRENGTHS = (1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6)
SHARPNESSES = (2.0, 0.5)
NEGLIGIBLE = 0.004  # a gain in Brier score that is not worth a richer design
CLEAR = 0.5  # standard errors
FEW_WRONG = 0.9  # an accuracy
FEW_ERRORS = 16  # rows: too few to show that a kernel, which costs the most to try, does better
LUCKY_ERRORS = 4  # the Brier score of two rows named wrong, which more terms may save by chance


@dataclass(frozen=True)
class Choice:
    best: Trial
    trials: list[Trial]
    folds: int
    cut_short: bool  # whether the budget left something untried


def too_small(rows: Rows, folds: int) -> bool:
    return len(rows) < max(MIN_ROWS, folds) or int(np.count_nonzero(rows.counts > 1)) < 2


def choose(
    folds: Sequence[Fold],
    signed: bool,
    budget: Budget,
    options: FitOptions,
    progress: Callable[[float], None],
) -> Choice:
    """`signed` is what `has_many_negatives` says of the measurements."""
    search = _Search(folds, budget, options, progress)
    if options.solver != "exact" or (options.basis and options.regularization):
        design = default_design(budget, options)
        search.tune(design)
        if options.basis == "landmarks" and options.solver == "exact":
            search.tune(design._replace(sharpness=SHARPNESSES[1]))
    else:
        _explore(search, signed, budget, options)
    return search.conclude()


def has_many_negatives(measurements: Floats) -> bool:
    """A log would flatten all of those."""
    some = measurements[:, :: math.ceil(measurements.shape[1] / MAX_ROWS)]
    return bool(np.count_nonzero(some < 0) > 0.1 * some.size)


def _explore(search: "_Search", signed: bool, budget: Budget, options: FitOptions) -> None:
    def open_to(*bases: Basis) -> list[Basis]:
        if options.basis:
            return [basis for basis in bases if basis.name == options.basis]
        return [
            basis for basis in bases if budget.suits(basis) and not (signed and basis in (LOG, LOG_QUADRATIC))
        ]

    whiten = bool(options.whiten)
    may_whiten = options.whiten is None and options.standardize and budget.features > 1
    # If only one can be tried: sizes vary by ratios.
    for basis in open_to(LOG, LINEAR, *([LOG_QUADRATIC, QUADRATIC] if options.basis else [])):
        search.tune(Design(basis, whiten))
    if search.best_of_each and may_whiten:
        search.tune(search.leader().design._replace(whiten=True))
        whiten = search.leader().design.whiten
    if search.leaves_at_most(LUCKY_ERRORS / 2):
        return
    likelier = [QUADRATIC] if signed else [LOG_QUADRATIC]
    for basis in [] if options.basis else open_to(*likelier):
        search.tune(Design(basis, whiten))
    if not search.best_of_each or (open_to(LANDMARKS) and not search.leaves_at_most(FEW_ERRORS)):
        first, second = (Design(LANDMARKS, options.whiten is not False, each) for each in SHARPNESSES)
        if (tried := search.tune(first)) and tried.brier < search.leader().brier + 10 * NEGLIGIBLE:
            search.tune(second)


class _Search:
    def __init__(
        self, folds: Sequence[Fold], budget: Budget, options: FitOptions, progress: Callable[[float], None]
    ) -> None:
        self._folds, self._budget, self._options, self._progress = folds, budget, options, progress
        self._choosing = folds[: math.ceil(ENOUGH_HELD_OUT * len(folds) / len(folds[0].table))]
        self.best_of_each: list[Trial] = []  # design
        self._trials: list[Trial] = []
        self._spent, self._cut_short = 0.0, False

    def leader(self) -> Trial:
        return min(self.best_of_each, key=lambda trial: trial.brier)

    def leaves_at_most(self, wrong_rows: float) -> bool:
        """Whether the best design so far is nearly always right, and names no more rows than these wrong."""
        leader = self.leader() if self.best_of_each else None
        return bool(
            leader and leader.accuracy > FEW_WRONG and (1 - leader.accuracy) * len(leader.held) <= wrong_rows
        )

    def tune(self, design: Design) -> Trial | None:
        """The design at its best λ, or None if the budget is spent."""
        work = len(self._choosing) * _work(self._folds[0], design, EVALUATIONS, self._budget, self._options)
        if self.best_of_each and self._spent + 3 * work > CHOOSING_BUDGET:
            self._cut_short = True
            return None
        best: Trial | None = None
        strengths = _strengths(self._folds[0], self._budget, self._options)
        for strength, models in zip(
            strengths, regularization_path(self._choosing, design, strengths, self._options), strict=True
        ):
            self._spent += work
            self._progress(0.6 * (1 - 0.5 ** (len(self._trials) / 12 + 2 * self._spent / CHOOSING_BUDGET)))
            if self._options.regularization not in (None, strength):
                continue
            trial = score_trial(design, strength, models, self._options)
            self._trials.append(trial._replace(models=[], scores=np.empty(0)))
            gain = best.brier - trial.brier if best else math.inf
            if gain > NEGLIGIBLE / 4:
                best = trial
            # Under a strong λ the score can stand still, and then improve.
            elif strength <= 1e-3 or gain < -NEGLIGIBLE:
                break
        assert best is not None
        self.best_of_each.append(best)
        return best

    def conclude(self) -> Choice:
        """Picks the winner, and holds out the folds that choosing did without."""
        leader = self.leader()

        def nearly_as_good(trial: Trial) -> bool:
            noise = (trial.errors - leader.errors).std() * len(trial.errors) ** 0.5
            adds_terms = self._budget.terms(leader.design.basis) > self._budget.terms(trial.design.basis)
            # Where few rows are wrong, the noise is judged from a handful, and may come out far too low.
            luck = LUCKY_ERRORS / len(trial.errors) if adds_terms and trial.accuracy > FEW_WRONG else 0
            return bool(trial.brier - leader.brier <= max(NEGLIGIBLE, CLEAR * noise, luck))

        def richness(trial: Trial) -> tuple[int, bool, float]:
            basis = trial.design.basis
            return list(BASES.values()).index(basis), trial.design.whiten and basis != LANDMARKS, trial.brier

        best = min(filter(nearly_as_good, self.best_of_each), key=richness)
        if others := self._folds[len(best.models) :]:
            design, strength, budget, options = best.design, best.regularization, self._budget, self._options
            models = fit_more_folds(
                others, design, strength, budget, options, lambda done: self._progress(0.6 + 0.4 * done)
            )
            best = score_trial(design, strength, [*best.models, *models], options)
        return Choice(best, self._trials, len(self._folds), self._cut_short)


def fit_more_folds(
    folds: Sequence[Fold],
    design: Design,
    strength: float,
    budget: Budget,
    options: FitOptions,
    progress: Callable[[float], None] = lambda fraction: None,
) -> list[FoldModel]:
    """With the design and λ that were chosen, in as many of the folds as the budget allows."""
    path = [each for each in _strengths(folds[0], budget, options) if each >= strength][-2:]
    work = _work(folds[0], design, FIRST_EVALUATIONS + EVALUATIONS, budget, options)
    affordable, models = folds[: int(JUDGING_BUDGET / work)], []
    for done, fold in enumerate(affordable, 1):
        *_, last = regularization_path([fold], design, path, options)
        models += last
        progress(done / len(affordable))
    return models


def _strengths(fold: Fold, budget: Budget, options: FitOptions) -> Sequence[float]:
    given, rows = options.regularization, len(fold.table)
    if options.solver != "exact":
        return [given or DEFAULT_REGULARIZATION]
    if given:
        return [10 * given, given]
    plentiful = rows >= 30 * budget.terms(LINEAR)
    return STRENGTHS[3:] if plentiful and rows >= 1000 else STRENGTHS[2 * plentiful :]


def _work(fold: Fold, design: Design, evaluations: int, budget: Budget, options: FitOptions) -> float:
    passes = evaluations if options.solver == "exact" else 4 * options.iterations
    return passes * budget.pass_work(design.basis) * len(fold.inside) / budget.rows


def sample(rows: Rows, budget: Budget, options: FitOptions) -> Ints:
    """The positions of the rows that are dealt into folds."""
    classes = len(rows.counts)
    size = max(MAX_ROWS, ROWS_PER_COEFFICIENT * classes * budget.terms(LINEAR))
    if size >= len(rows):
        return np.arange(len(rows))
    # Rare classes get a few rows more than their share, but too few to shift the accuracy.
    return rows.sample(size, options.seed, at_least=max(2, size // (100 * classes)))
