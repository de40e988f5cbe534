"""One whole training: choose, fit on all rows, and report."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from app.errors import MAX_LISTED_CELLS, BadCell, InvalidInput, quote
from app.options import DEFAULT_REGULARIZATION, FitOptions
from app.settings import Limits
from app.svm import notes
from app.svm.descent import descend, seconds_for
from app.svm.exact import solve
from app.svm.familiar import survey
from app.svm.holding_out import hold_out
from app.svm.inputs import Inputs
from app.svm.loss import Problem, Solution
from app.svm.model import Model
from app.svm.multipliers import solve_loosely
from app.svm.rows import Floats, Ints, Rows
from app.svm.scaling import Scaled
from app.svm.sizing import TIGHT, Sizing, default_design
from app.svm.suspects import Suspicion, find_suspects
from app.version import Candidate, Category, Evaluation, Iterate, ResolvedOptions

LARGEST_VALUE = 1e100  # its square, summed over any number of rows, is still finite
TRACED_PAIRS = 100_000  # up to here, scoring every iterate for the history costs next to nothing
PLOTTED_ROWS = 1_500


class Labelled(NamedTuple):
    values: Floats  # (rows, columns), as `Inputs` describes them
    labels: Ints  # they number the `classes`, and omit none
    classes: Sequence[str]
    features: Sequence[str]
    categories: Sequence[Category]
    row_numbers: Ints
    kin: Sequence[Ints] = ()  # numberings, such as by id, whose like rows are held out together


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
    suspects: list[Suspicion]  # by position in the table
    notes: list[str]
    sample: Ints  # positions of a few rows of every class, for a plot


@np.errstate(all="ignore")  # overflow is looked for in the results instead
def train(
    table: Labelled, options: FitOptions, limits: Limits, progress: Callable[[str, float], None]
) -> Training:
    rows, source = Rows.sort(table.values, table.labels, table.kin)
    features, sizes = len(table.features), [len(category.values) for category in table.categories]
    sizing = Sizing(len(rows), len(rows.counts), features, sizes, options.tolerance, limits)
    design, strength = default_design(sizing, options), options.regularization or DEFAULT_REGULARIZATION
    if reason := sizing.refusal(design.basis, options.solver):
        raise InvalidInput(reason)
    measured = Rows(rows.columns[:features], rows.counts)
    lowest, highest = np.fmin.reduce(measured.columns, axis=1), np.fmax.reduce(measured.columns, axis=1)
    if max(-lowest.min(), highest.max()) > LARGEST_VALUE:
        raise _too_large(table)
    inputs = Inputs.fit(rows, sizes, options.missing == "fill")
    complete = Rows(inputs.complete(rows.columns), rows.counts)
    if options.solver != "exact":
        _require_time(Scaled.fit(complete, features, design, options).problem(strength), options, limits)
    familiar, strays = survey(measured, Rows(complete.columns[:features], rows.counts), options.seed)
    remarks = [
        *notes.on_strays(table.row_numbers[source[strays]]),
        *notes.on_constants(list(compress(table.features, lowest == highest))),
    ]

    def report(stage: str, start: float, end: float) -> Callable[[float], None]:
        return lambda fraction: progress(stage, start + (end - start) * fraction)

    trials, chosen = None, 0.0  # how far along the training is once the choosing is over
    if options.folds:
        kin, chosen = [numbers[source] for numbers in table.kin], 0.6
        trials, said = hold_out(rows, kin, table.classes, sizing, options, report("choosing", 0, chosen))
        remarks += said
    if trials:
        design, strength = trials.design, trials.regularization

    resolved = {"basis": design.basis.name, "whiten": design.whiten, "regularization": strength}
    options = ResolvedOptions(
        **dict(options) | resolved | {"tolerance": options.tolerance or design.basis.tolerance}
    )
    scaled = Scaled.fit(complete, features, design, options)
    solution = _fit(scaled.problem(strength), options, limits, report("fitting", chosen, 1))
    theta = scaled.unscale(solution.theta)
    temperature, doubt = (trials.temperature, trials.doubt) if trials else (None, None)
    if not np.isfinite([np.abs(theta).max(), solution.history[-1].total, temperature or 0]).all():
        raise InvalidInput("The fit overflowed. Give the values in other units, or use less extreme options.")
    model = Model(theta, inputs, scaled.basis, temperature, doubt, familiar)
    suspects = find_suspects(model, rows, complete, trials.held, trials.scores) if trials else []
    indicators = [f"{category.name} = {value}" for category in table.categories for value in category.values]
    return Training(
        model=model,
        options=options,
        terms=scaled.basis.names([*table.features, *indicators]),
        loss=solution.history[-1].total,
        converged=solution.converged,
        gap=solution.gap,
        history=[
            Iterate(iteration=i, loss=loss.total, data_loss=loss.data, regularization_loss=loss.penalty)
            for i, loss in enumerate(solution.history)
        ],
        selection=trials.selection if trials else [],
        evaluation=trials.evaluation if trials else None,
        suspects=[each._replace(row=int(source[each.row])) for each in suspects],
        notes=[*remarks, *notes.on_solution(solution)],
        sample=np.sort(source[_plotted(rows, options.seed)]),
    )


def _fit(
    problem: Problem, options: ResolvedOptions, limits: Limits, progress: Callable[[float], None]
) -> Solution:
    progress(0.0)
    if options.solver != "exact":
        solution = descend(problem, options, progress)
    elif options.tolerance < TIGHT:
        solution = solve(problem, options.tolerance, problem.pairs <= TRACED_PAIRS, progress)
    else:
        solution = solve_loosely(problem, options.tolerance, lambda fraction: progress(0.9 * fraction))
        # As where the classes lie apart and λ is tiny: 32 bits cannot then tell the multipliers.
        if not solution.converged and math.prod(problem.shape) <= limits.max_exact_coefficients:
            solution = solve(
                problem, options.tolerance, False, lambda fraction: progress(0.9 + 0.1 * fraction)
            )
    progress(1.0)
    return solution


def _require_time(problem: Problem, options: FitOptions, limits: Limits) -> None:
    if (seconds := seconds_for(problem, options.iterations)) > limits.max_training_seconds:
        raise InvalidInput(
            f"{options.iterations:,} steps of gradient descent would take about {seconds:,.0f} seconds, past "
            f"{limits.naming('max_training_seconds')}. Lower iterations, or use solver=exact."
        )


def _plotted(rows: Rows, seed: int) -> Ints:
    """Rare classes get a few rows each, out of the same total."""
    at_least = max(1, 100 // len(rows.counts))
    spare = PLOTTED_ROWS - at_least * len(rows.counts)
    return rows.sample(len(rows) if len(rows) <= PLOTTED_ROWS else spare, seed, at_least)


def _too_large(table: Labelled) -> InvalidInput:
    found = np.argwhere(np.abs(table.values) > LARGEST_VALUE)
    message = f"is beyond ±{LARGEST_VALUE:g}"
    cells = [
        BadCell(int(table.row_numbers[i]), table.features[j][:60], message)
        for i, j in found[:MAX_LISTED_CELLS]
    ]
    return InvalidInput(
        f"Row {cells[0].row}, column {quote(cells[0].column)} {message}, which is too large to compute with. "
        "Correct it, or give the column in a larger unit.",
        cells,
        len(found),
    )
