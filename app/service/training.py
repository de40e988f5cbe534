"""From a request's body to the document of a new version. This runs in a worker process."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import IO, Any

import numpy as np

from app import svm
from app.errors import Conflict, InvalidInput, listing, quote
from app.schemas import TrainOptions
from app.service.demo import demo_csv
from app.service.workers import Progress
from app.settings import Limits
from app.tables import Feature, Upload, read_specimens, same_features

Document = dict[str, Any]
READING_SHARE = 0.1
MAX_SAMPLE_CELLS = 60_000
MAX_MEDIAN_ROWS = 50_000


def check_options(options: TrainOptions, limits: Limits) -> None:
    if options.folds == 1:
        raise InvalidInput("Option 'folds': one fold holds nothing out. Use 2 to 20, or 0 for none.")
    if options.solver == "gradient_descent" and options.iterations > limits.max_iterations:
        raise InvalidInput(f"Option 'iterations' is past {limits.naming('max_iterations')}.")


def require_same_features(live: Sequence[Feature] | None, new: Sequence[Feature]) -> None:
    def named(features: Sequence[Feature]) -> str:
        names = (quote(f"{name} [{unit}]" if unit else name) for name, unit in features)
        return listing(names, len(features), limit=5)

    if live is not None and not same_features(live, new):
        raise Conflict(
            f"The live version takes {named(live)}, and this one would take {named(new)}. Other names, units "
            "or order would break the model's clients. Add model=ANOTHER_NAME to keep both, "
            "or promote=true to replace it."
        )


def fit_document(
    file: IO[bytes],
    progress: Progress,
    *,
    content_type: str,
    options: TrainOptions,
    limits: Limits,
    live_features: Sequence[Feature] | None,
) -> Document:
    progress("reading", 0.0)
    body = file.read()
    sha256, synthetic = hashlib.sha256(body).hexdigest(), body == demo_csv()
    table = read_specimens(Upload(body, content_type, options.sheet), options.features, options.label, limits)
    del body  # the fit can use its memory
    require_same_features(live_features, table.features)

    training = svm.train(
        table.values,
        table.labels.astype(np.intp, copy=False),
        table.classes,
        [feature.name for feature in table.features],
        table.row_numbers.astype(np.intp, copy=False),
        svm.Options(**{field.name: getattr(options, field.name) for field in fields(svm.Options)}),
        limits.max_coefficients,
        lambda stage, fraction: progress(stage, READING_SHARE + (1 - READING_SHARE) * fraction),
    )
    return {
        "synthetic": synthetic,
        "label": table.label_column,
        "classes": table.classes,
        "features": [feature._asdict() for feature in table.features],
        "terms": training.terms,
        **training.model.to_dict(),
        "options": asdict(training.options),
        "loss": training.loss,
        "converged": training.converged,
        "gap": training.gap,
        "data": {"rows": len(table.labels), "skipped": table.skipped, "sha256": sha256},
        "selection": training.selection,
        "evaluation": training.evaluation,
        "notes": [*table.notes, *training.notes, *_unused_options(options)],
        "history": training.history,
        "sample": _sample(table.values, table.labels, training.sample),
    }


def summarize(document: Document) -> Document:
    """What the list of versions shows."""
    return {
        "synthetic": document["synthetic"],
        "features": document["features"],
        "class_count": len(document["classes"]),
        "rows": document["data"]["rows"],
        "basis": document["options"]["basis"],
        "loss": document["loss"],
        "accuracy": document["evaluation"] and document["evaluation"]["accuracy"],
    }


def _sample(values: np.ndarray, labels: np.ndarray, rows: np.ndarray) -> Document:
    """What a plot needs. Its size is bounded, however long or wide the table."""
    rows = rows[:: math.ceil(len(rows) * values.shape[1] / MAX_SAMPLE_CELLS)]
    evenly_spaced = values[:: math.ceil(len(values) / MAX_MEDIAN_ROWS)]
    return {
        "values": values[rows].tolist(),
        "classes": labels[rows].tolist(),
        "medians": np.median(evenly_spaced, axis=0).tolist(),
    }


def _unused_options(options: TrainOptions) -> list[str]:
    return [
        f"The option {name} had no effect: it is for solver=gradient_descent."
        for name in ("step_size", "iterations")
        if options.solver == "exact" and getattr(options, name) != TrainOptions.model_fields[name].default
    ]
