"""From a request's body to a new version: read the table, then fit it. This runs in a worker process."""

import hashlib
import math
from typing import IO

import numpy as np

from app import svm
from app.errors import InvalidInput
from app.options import TrainOptions
from app.service.demo import demo_csv
from app.service.going_live import Promised, require_same_columns
from app.service.workers import Progress
from app.settings import Limits
from app.tables import Specimens, Upload, read_specimens
from app.version import DataSummary, PlottedRows, StoredVersion

READING_SHARE = 0.1
MAX_SAMPLE_CELLS = 60_000
MAX_MEDIAN_ROWS = 50_000


def check_options(options: TrainOptions, limits: Limits) -> None:
    if options.folds == 1:
        raise InvalidInput("Option 'folds': one fold holds nothing out. Use 2 to 20, or 0 for none.")
    if options.solver == "gradient_descent" and options.iterations > limits.max_iterations:
        raise InvalidInput(f"Option 'iterations' is past {limits.naming('max_iterations')}.")


def train_on_file(
    file: IO[bytes],
    progress: Progress,
    *,
    content_type: str,
    options: TrainOptions,
    limits: Limits,
    promised: Promised | None,
) -> StoredVersion:
    progress("reading", 0.0)
    body = file.read()
    sha256 = hashlib.sha256(body).hexdigest()
    specimens = read_specimens(Upload(body, content_type, options), options, limits)
    del body  # the fit can use its memory
    require_same_columns(promised, specimens.features, specimens.categories)

    def fit_progress(stage: str, fraction: float) -> None:
        progress(stage, READING_SHARE + (1 - READING_SHARE) * fraction)

    return fit(specimens, sha256, options, limits, fit_progress)


def fit(
    specimens: Specimens, sha256: str, options: TrainOptions, limits: Limits, progress: Progress
) -> StoredVersion:
    values, features = specimens.values, len(specimens.features)
    table = svm.Labelled(
        values,
        specimens.labels.astype(np.intp, copy=False),
        specimens.classes,
        [feature.name for feature in specimens.features],
        specimens.categories,
        specimens.row_numbers.astype(np.intp, copy=False),
    )
    training = svm.train(table, options, limits, progress)
    filled = np.count_nonzero(np.logical_or.reduce(np.isnan(values).T))
    return StoredVersion(
        model=options.model,
        synthetic=sha256 == hashlib.sha256(demo_csv()).hexdigest(),
        label=specimens.label_column,
        classes=specimens.classes,
        features=specimens.features,
        categories=specimens.categories,
        terms=training.terms,
        theta=training.model.theta.tolist(),
        transform=training.model.transform(),
        temperature=training.model.temperature,
        familiar=training.model.familiar.stored(),
        options=training.options,
        loss=training.loss,
        converged=training.converged,
        gap=training.gap,
        data=DataSummary(rows=len(specimens.labels), skipped=specimens.skipped, filled=filled, sha256=sha256),
        selection=training.selection,
        evaluation=training.evaluation,
        notes=[*specimens.notes, *training.notes, *_unused_options(options)],
        history=training.history,
        sample=_plotted(specimens, training),
        ranges=[(np.fmin.reduce(column), np.fmax.reduce(column)) for column in values.T[:features]],
    )


def _plotted(specimens: Specimens, training: svm.Training) -> PlottedRows:
    """Its size is bounded, however long or wide the table. Gaps are filled as the model fills them."""
    values, features = specimens.values, len(specimens.features)
    rows = training.sample[:: math.ceil(len(training.sample) * features / MAX_SAMPLE_CELLS)]
    with np.errstate(all="ignore"):
        shown, evenly_spaced = (
            training.model.inputs.complete(some.T)[:features].T
            for some in (values[rows], values[:: math.ceil(len(values) / MAX_MEDIAN_ROWS)])
        )
    return PlottedRows(
        values=shown.tolist(),
        classes=specimens.labels[rows].tolist(),
        medians=np.median(evenly_spaced, axis=0).tolist(),
    )


def _unused_options(options: TrainOptions) -> list[str]:
    return [
        f"The option {name} had no effect: it is for solver=gradient_descent."
        for name in ("step_size", "iterations")
        if options.solver == "exact" and getattr(options, name) != TrainOptions.model_fields[name].default
    ]
