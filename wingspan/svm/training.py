"""One whole training: prepare the rows, choose by cross-validation, fit on all rows, and inspect."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wingspan.arrays import Ints
from wingspan.dataset import Dataset
from wingspan.errors import MAX_LISTED_CELLS, BadCell, InvalidInput, quote
from wingspan.progress import Progress, ignore_progress
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import DEFAULT_REGULARIZATION, FitOptions
from wingspan.schemas.version import Candidate, Evaluation, Iterate, ResolvedOptions
from wingspan.svm import notes
from wingspan.svm.coordinates import Coordinates
from wingspan.svm.inspection.envelope import find_outliers, fit_envelope
from wingspan.svm.inspection.label_issues import LabelIssue, find_label_issues, furthest_behind
from wingspan.svm.inspection.mixture import Mixture
from wingspan.svm.model import Classifier
from wingspan.svm.pipeline import Prepared, prepare
from wingspan.svm.preprocessing.bases import Design
from wingspan.svm.preprocessing.procrustes import without_pose
from wingspan.svm.preprocessing.step import Context
from wingspan.svm.rows import Rows
from wingspan.svm.selection.budget import Budget, default_design
from wingspan.svm.selection.counting import fit_likelihoods
from wingspan.svm.selection.cross_validation import (
    CrossValidation,
    cross_validate,
    split_rows,
    typicality_alone,
)
from wingspan.svm.selection.search import too_small
from wingspan.svm.shape import find_landmarks, shapeless
from wingspan.svm.solvers.solve import solve
from wingspan.svm.solvers.subgradient import seconds_for

LARGEST_VALUE = 1e100  # its square, summed over any number of rows, is still finite
PLOTTED_ROWS = 1_500
CHOOSING_SHARE = 0.6  # of the progress


@dataclass(frozen=True)
class Training:
    """Rows are given by their positions in the dataset."""

    model: Classifier
    options: ResolvedOptions
    terms: list[str]
    loss: float
    converged: bool
    gap: float | None
    history: list[Iterate]
    selection: list[Candidate]
    evaluation: Evaluation | None
    label_issues: list[LabelIssue]
    source: str | None  # of the dataset's `possible_sources`
    found_id: str | None  # of its `possible_ids`
    notes: list[str]
    sample: Ints  # a few rows of every class, for a plot


@np.errstate(all="ignore")  # overflow is looked for in the results instead
def train(
    dataset: Dataset, options: FitOptions, limits: Limits, progress: Progress = ignore_progress
) -> Training:
    ties = [*dataset.possible_sources.values(), *dataset.possible_ids.values(), *dataset.groups]
    landmarks = find_landmarks(dataset.features, options.shape)
    rows, order = Rows.sort(dataset.values, dataset.labels, ties, partial(without_pose, landmarks))
    lowest, highest = np.fmin.reduce(rows.columns, axis=1), np.fmax.reduce(rows.columns, axis=1)
    if max(-lowest.min(), highest.max()) > LARGEST_VALUE:
        raise _too_large(dataset)
    prepared = prepare(rows, dataset.category_sizes, options, landmarks)
    features = prepared.context.features
    budget = Budget(len(rows), len(rows.counts), features, dataset.category_sizes, options.tolerance, limits)
    design, strength = default_design(budget, options), options.regularization or DEFAULT_REGULARIZATION
    _require_within_limits(prepared, design, strength, budget)

    envelope = fit_envelope(prepared)
    measured = rows.with_columns(prepared.measurements.columns[:features])
    names = [feature.name for feature in dataset.features]
    remarks = [
        *notes.on_shape(names, landmarks, options),
        *notes.on_shapeless(dataset.row_numbers[order[shapeless(landmarks, measured.columns)]]),
        *notes.on_outliers(dataset.row_numbers[order[find_outliers(envelope, measured)]]),
        *notes.on_constants(prepared.pipeline.measurement_names(names), measured.columns),
    ]

    split, chosen = (
        split_rows(dataset, rows, order, prepared, budget),
        CHOOSING_SHARE if options.folds else 0.0,
    )
    validation = typicality = None
    if too_small(rows, options.folds):
        remarks += notes.on_no_choice() if options.folds else ()
    elif len(split.folds) < 2:
        remarks += notes.on_one_group() if options.folds else ()
    elif not options.folds:
        typicality = typicality_alone(split)
    else:
        choosing = _stage(progress, "choosing", 0, chosen)
        validation = cross_validate(split, prepared, dataset.classes, budget, choosing)
        remarks += notes.on_cross_validation(validation, split, len(rows), options)
        design, strength = validation.choice.best.design, validation.choice.best.regularization
        typicality = validation.typicality

    resolved, fitting = _resolved(prepared.context, design, strength), _stage(progress, "fitting", chosen, 1)
    fitting(0.0)
    coordinates = Coordinates.fit(prepared, design)
    solution = solve(coordinates.problem(strength), resolved, limits, fitting)
    fitting(1.0)
    model = Classifier(
        pipeline=coordinates.pipeline,
        theta=coordinates.unscale(solution.theta),
        ellipsoids=envelope.ellipsoids,
        typicality=typicality,
        calibration=validation.calibration if validation else None,
        new_source_calibration=validation.new_source_calibration if validation else None,
        mixture=Mixture.of(envelope.ellipsoids, prepared, split.sampled[split.unrepeated]),
    )
    loss = solution.history[-1].total
    _require_finite(model, loss)
    model = replace(model, likelihoods=fit_likelihoods(model, prepared, split, validation))

    issues = _label_issues(model, prepared, validation) if validation else []
    return Training(
        model=model,
        options=resolved,
        terms=model.pipeline.term_names(names, dataset.categories),
        loss=loss,
        converged=solution.converged,
        gap=solution.gap,
        history=[
            Iterate(iteration=at, loss=each.total, data_loss=each.data, regularization_loss=each.penalty)
            for at, each in enumerate(solution.history)
        ],
        selection=[trial.summary() for trial in validation.choice.trials] if validation else [],
        evaluation=validation.evaluation if validation else None,
        label_issues=[issue._replace(row=int(order[issue.row])) for issue in issues],
        source=split.source,
        found_id=split.grouping.found_id,
        notes=[*remarks, *notes.on_solution(solution)],
        sample=np.sort(order[_plotted(rows, options.seed)]),
    )


def _stage(progress: Progress, name: str, start: float, end: float) -> Callable[[float], None]:
    return lambda fraction: progress(name, start + (end - start) * fraction)


def _resolved(context: Context, design: Design, regularization: float) -> ResolvedOptions:
    options = context.options
    settled = {
        "basis": design.basis.name,
        "whiten": design.whiten,
        "shape": context.landmarks is not None,
        "regularization": regularization,
        "tolerance": options.tolerance or design.basis.tolerance,
    }
    return ResolvedOptions.model_validate(dict(options) | settled)


def _label_issues(model: Classifier, prepared: Prepared, found: CrossValidation) -> list[LabelIssue]:
    """A row is judged by the fold that held it out or, in a large table, by the final model."""
    others, scores_of_others = furthest_behind(model.pipeline, model.theta, prepared.inputs, found.held)
    judged = np.concatenate([found.held, others])
    scores = np.hstack([found.choice.best.scores, scores_of_others])
    return find_label_issues(prepared.measurements, judged, scores, found.calibration)


def _require_within_limits(prepared: Prepared, design: Design, regularization: float, budget: Budget) -> None:
    options, limits = prepared.context.options, budget.limits
    if reason := budget.refusal(design.basis, options.solver):
        raise InvalidInput(reason, code="model_too_large")
    if options.solver == "gradient_descent":
        seconds = seconds_for(Coordinates.fit(prepared, design).problem(regularization), options.iterations)
        if seconds > limits.max_training_seconds:
            raise InvalidInput(
                f"{options.iterations:,} steps of gradient descent would take about {seconds:,.0f} seconds, "
                f"past {limits.naming('max_training_seconds')}. Lower iterations, or use solver=exact.",
                code="too_slow",
            )


def _require_finite(model: Classifier, loss: float) -> None:
    temperature = model.calibration.temperature if model.calibration else 0
    if not np.isfinite([np.abs(model.theta).max(), loss, temperature]).all():
        raise InvalidInput(
            "The fit overflowed. Give the values in other units, or use less extreme options.",
            code="overflow",
        )


def _plotted(rows: Rows, seed: int) -> Ints:
    """Rare classes get a few rows each, out of the same total."""
    at_least = max(1, 100 // len(rows.counts))
    spare = PLOTTED_ROWS - at_least * len(rows.counts)
    return rows.sample(len(rows) if len(rows) <= PLOTTED_ROWS else spare, seed, at_least)


def _too_large(dataset: Dataset) -> InvalidInput:
    found = np.argwhere(np.abs(dataset.values) > LARGEST_VALUE)
    message = f"is beyond ±{LARGEST_VALUE:g}"
    cells = [
        BadCell(int(dataset.row_numbers[i]), dataset.features[j].name[:60], message)
        for i, j in found[:MAX_LISTED_CELLS]
    ]
    return InvalidInput(
        f"Row {cells[0].row}, column {quote(cells[0].column)} {message}, which is too large to compute with. "
        "Correct it, or give the column in a larger unit.",
        cells,
        len(found),
        code="bad_cell",
    )
