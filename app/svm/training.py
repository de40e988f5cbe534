"""One whole training: choose, fit on all rows, and report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from app.errors import MAX_LISTED_CELLS, BadCell, InvalidInput, quote
from app.options import DEFAULT_BASIS, DEFAULT_REGULARIZATION, FitOptions
from app.svm import notes
from app.svm.basis import BASES, Basis
from app.svm.descent import descend
from app.svm.evaluation import evaluate
from app.svm.exact import solve
from app.svm.familiar import survey
from app.svm.loss import Solution
from app.svm.model import Model
from app.svm.rows import Floats, Ints, Rows
from app.svm.scaling import Scaled
from app.svm.selection import choose, too_small
from app.version import Candidate, Evaluation, Iterate, ResolvedOptions

LARGEST_VALUE = 1e100  # its square, summed over any number of rows, is still finite
MAX_PRODUCTS = 200_000_000  # numbers that a quadratic basis may add to the rows: 1.6 GB
TRACED_PAIRS = 100_000  # up to here, scoring every iterate for the history costs next to nothing
PLOTTED_ROWS = 1_500


@dataclass(frozen=True)
class Training:
    model: Model
    options: ResolvedOptions
    terms: list[str]
    loss: float
    converged: bool
    gap: float | None
    history: list[Iterate]
    selection: list[Candidate]
    evaluation: Evaluation | None
    notes: list[str]
    sample: Ints  # positions of a few rows of every class, for a plot


@np.errstate(all="ignore")  # overflow is looked for in the results instead
def train(
    values: Floats,
    labels: Ints,
    classes: Sequence[str],
    feature_names: Sequence[str],
    row_numbers: Ints,
    options: FitOptions,
    max_coefficients: int,
    progress: Callable[[str, float], None],
) -> Training:
    """Fit finite `values` (rows, features) to `labels`, which number the `classes` and omit none."""
    rows, source = Rows.sort(values, labels)
    refusal = partial(_refusal, rows, max_coefficients)
    basis, strength = BASES[options.basis or DEFAULT_BASIS], options.regularization or DEFAULT_REGULARIZATION
    if reason := refusal(basis):
        raise InvalidInput(reason)
    lowest, highest = rows.columns.min(axis=1), rows.columns.max(axis=1)
    if max(-lowest.min(), highest.max()) > LARGEST_VALUE:
        raise _too_large(values, feature_names, row_numbers)
    familiar, strays = survey(rows, options.seed)
    remarks = [
        *notes.on_strays(row_numbers[source[strays]]),
        *notes.on_constants(list(compress(feature_names, lowest == highest))),
    ]

    def report(stage: str, start: float, end: float) -> Callable[[float], None]:
        return lambda fraction: progress(stage, start + (end - start) * fraction)

    choice = evaluation = temperature = None
    chosen = 0.0  # how far along the training is once the choosing is over
    if options.folds and not too_small(rows, options.folds):
        progress("choosing", 0.0)
        chosen = 0.75
        choice = choose(rows, options, lambda basis: not refusal(basis), report("choosing", 0, chosen))
    if choice:
        basis, strength, temperature = choice.best.basis, choice.best.regularization, choice.best.temperature
        evaluation = evaluate(choice.rows.labels, choice.best.predicted, classes, options.folds)
        remarks += [*notes.on_choice(choice, len(rows)), *notes.on_evaluation(evaluation, options)]
    elif options.folds:
        remarks += notes.on_no_choice(too_small(rows, options.folds))

    scaled = Scaled.fit(rows, basis, options)
    solution = _fit(scaled, strength, report("fitting", chosen, 1))
    theta = scaled.unscale(solution.theta)
    if not np.isfinite([np.abs(theta).max(), solution.history[-1].total, temperature or 0]).all():
        raise InvalidInput("The fit overflowed. Give the values in other units, or use less extreme options.")
    return Training(
        model=Model(theta, scaled.basis, temperature, familiar),
        options=ResolvedOptions(**dict(options) | {"basis": basis.name, "regularization": strength}),
        terms=scaled.basis.names(feature_names),
        loss=solution.history[-1].total,
        converged=solution.converged,
        gap=solution.gap,
        history=[
            Iterate(iteration=i, loss=loss.total, data_loss=loss.data, regularization_loss=loss.penalty)
            for i, loss in enumerate(solution.history)
        ],
        selection=[trial.summary() for trial in choice.trials] if choice else [],
        evaluation=evaluation,
        notes=[*remarks, *notes.on_solution(solution)],
        sample=np.sort(source[_plotted(rows, options.seed)]),
    )


def _fit(scaled: Scaled, regularization: float, progress: Callable[[float], None]) -> Solution:
    progress(0.0)
    problem = scaled.problem(regularization)
    if scaled.options.solver == "exact":
        solution = solve(problem, trace=problem.pairs <= TRACED_PAIRS, progress=progress)
    else:
        solution = descend(problem, scaled.options, progress)
    progress(1.0)
    return solution


def _plotted(rows: Rows, seed: int) -> Ints:
    """Rare classes get a few rows each, out of the same total."""
    at_least = max(1, 100 // len(rows.counts))
    spare = PLOTTED_ROWS - at_least * len(rows.counts)
    return rows.sample(len(rows) if len(rows) <= PLOTTED_ROWS else spare, seed, at_least)


def _refusal(rows: Rows, max_coefficients: int, basis: Basis) -> str | None:
    """Why this basis is too large for these rows, if it is."""
    features, classes = len(rows.columns), len(rows.counts)
    terms = basis.count_terms(features)
    if terms * classes > max_coefficients:
        return (
            f"The {basis.name} basis needs {terms:,} terms × {classes:,} classes = {terms * classes:,} "
            f"coefficients, and the limit is {max_coefficients:,}. Use fewer features or classes, or a "
            "simpler basis, or raise WINGSPAN_MAX_COEFFICIENTS."
        )
    if (terms - features - 1) * len(rows) > MAX_PRODUCTS:
        return (
            f"The {basis.name} basis needs {terms:,} terms for each of {len(rows):,} rows, too many to hold. "
            "Use fewer features or rows, or a simpler basis."
        )
    return None


def _too_large(values: Floats, feature_names: Sequence[str], row_numbers: Ints) -> InvalidInput:
    found = np.argwhere(np.abs(values) > LARGEST_VALUE)
    message = f"is beyond ±{LARGEST_VALUE:g}"
    cells = [
        BadCell(int(row_numbers[i]), feature_names[j][:60], message) for i, j in found[:MAX_LISTED_CELLS]
    ]
    return InvalidInput(
        f"Row {cells[0].row}, column {quote(cells[0].column)} {message}, which is too large to compute with. "
        "Correct it, or give the column in a larger unit.",
        cells,
        len(found),
    )
