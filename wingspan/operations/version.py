"""What a training found, as the version that is stored."""

import math

import numpy as np

from wingspan import svm
from wingspan.arrays import Floats
from wingspan.dataset import Dataset
from wingspan.schemas.options import INHERITED, TrainOptions
from wingspan.schemas.version import DataSummary, PlottedRows, StoredVersion, Suspect
from wingspan.tables.cleaning.coordinates import gaps_that_count
from wingspan.tables.cleaning.labels import Labels
from wingspan.tables.collection import FIRST_ROW

MAX_SAMPLE_CELLS = 60_000
MAX_MEDIAN_ROWS = 50_000


def to_version(
    training: svm.Training, dataset: Dataset, options: TrainOptions, sha256: str, ids: Labels | None = None
) -> StoredVersion:
    model, features = training.model, dataset.values.T[: len(dataset.features)]
    return StoredVersion(
        model=options.model,
        comment=options.comment_line,
        label=dataset.label_column,
        classes=dataset.classes,
        features=dataset.features,
        categories=dataset.categories,
        terms=training.terms,
        **model.stored(),
        options=training.options,
        loss=training.loss,
        converged=training.converged,
        gap=training.gap,
        data=DataSummary(
            rows=len(dataset.labels),
            skipped=dataset.skipped,
            filled=np.count_nonzero(
                np.logical_or.reduce(gaps_that_count(dataset.values, dataset.features).T)
            ),
            sha256=sha256,
            kept=options.keep_specimens,
        ),
        selection=training.selection,
        evaluation=training.evaluation,
        suspects=[
            Suspect(
                row=dataset.row_numbers[row],
                specimen_row=row + FIRST_ROW if options.keep_specimens else None,
                id=ids and ids.text_at(row),
                label=dataset.classes[dataset.labels[row]],
                likelier=dataset.classes[likelier],
                probability=probability,
            )
            for row, likelier, probability in training.label_issues
        ],
        given=options.model_dump(include=INHERITED, exclude_unset=True),
        notes=[*dataset.notes, *training.notes, *_unused_options(options)],
        history=training.history,
        sample=_plotted(dataset, training, options.keep_specimens),
        ranges=[(np.fmin.reduce(column), np.fmax.reduce(column)) for column in features],
    )


@np.errstate(all="ignore")
def _plotted(dataset: Dataset, training: svm.Training, keep_rows: bool) -> PlottedRows:
    """Its size is bounded, however long or wide the table."""
    values, pipeline = dataset.values, training.model.pipeline

    def filled(rows: Floats) -> Floats:
        measurements = pipeline.measurements(rows.T)
        return pipeline.features(pipeline.inputs(measurements)[: len(measurements) - pipeline.categories]).T

    def with_gaps(rows: Floats) -> Floats:
        features = pipeline.features(pipeline.without_categories(pipeline.measurements(rows.T)))
        return np.hstack([features.T, rows[:, len(features) :]])

    medians = np.median(filled(values[:: math.ceil(len(values) / MAX_MEDIAN_ROWS)]), axis=0).tolist()
    if not keep_rows:
        return PlottedRows(values=[], classes=[], medians=medians)
    rows = training.sample[:: math.ceil(len(training.sample) * values.shape[1] / MAX_SAMPLE_CELLS)]
    cells, shown = with_gaps(values[rows]), filled(values[rows])
    says_more = not np.array_equal(cells, shown)
    return PlottedRows(
        values=shown.tolist(),
        classes=dataset.labels[rows].tolist(),
        medians=medians,
        cells=np.where(np.isnan(cells), np.array(None), cells).tolist() if says_more else [],
    )


def _unused_options(options: TrainOptions) -> list[str]:
    return [
        f"The option {name} had no effect: it is for solver=gradient_descent."
        for name in ("step_size", "iterations")
        if options.solver == "exact" and getattr(options, name) != TrainOptions.model_fields[name].default
    ]
