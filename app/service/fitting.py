"""From a request's body to a new version: read the table, then fit it. This runs in a worker process."""

import hashlib
import math
from contextlib import suppress
from typing import IO, NamedTuple

import numpy as np

from app import svm
from app.errors import InvalidInput, NoSuchColumn, listing, quote
from app.options import INHERITED, TrainOptions
from app.service.additions import Parent
from app.service.demo import is_made_up
from app.service.going_live import Incumbent, require_same_classes, require_same_columns
from app.service.workers import Progress
from app.settings import Limits
from app.tables import Collection, Layout, Specimens, Upload, open_upload, read_collection, to_specimens
from app.tables.collection import FIRST_ROW
from app.version import DataSummary, PlottedRows, StoredVersion, Suspect

READING_SHARE = 0.1
MAX_SAMPLE_CELLS = 60_000
MAX_MEDIAN_ROWS = 50_000
ROWS_OF_THE_WHOLE = (
    "In the notes below and among the suspects, rows are numbered as in this version's specimens."
)


class Order(NamedTuple):
    """All that a worker needs beside the body."""

    content_type: str
    options: TrainOptions
    limits: Limits
    live: Incumbent | None = None
    parent: Parent | None = None


class Trained(NamedTuple):
    version: StoredVersion
    specimens: bytes | None


def train_on_file(file: IO[bytes], progress: Progress, *, order: Order) -> Trained:
    from app.tables import kept

    progress("reading", 0.0)
    options, limits, live, parent = order.options, order.limits, order.live, order.parent
    upload = open_upload(file.read(), order.content_type, options)
    sha256 = hashlib.sha256(upload.body).hexdigest()
    collection = _add(upload, parent, limits) if parent else _read(upload, order)
    del upload  # the fit can use its memory
    specimens = to_specimens(collection, options, limits)
    if live and options.promote is None:  # now, to save the wait
        require_same_columns(live, specimens.features, specimens.categories)
        if not parent:
            require_same_classes(live, specimens.classes)

    def fit_progress(stage: str, fraction: float) -> None:
        progress(stage, READING_SHARE + (1 - READING_SHARE) * fraction)

    lineage = {
        "parent": parent and parent.version.version,
        "synthetic": parent.version.synthetic if parent else is_made_up(sha256, specimens.values),
        "id": collection.layout.id,
        "group": collection.layout.group,
    }
    version = fit(specimens, sha256, options, limits, fit_progress).model_copy(update=lineage)
    return Trained(version, kept.to_parquet(collection) if options.keep_specimens else None)


def _add(upload: Upload, parent: Parent, limits: Limits) -> Collection:
    from app.tables import kept

    layout = Layout.of(parent.version)
    try:
        new = read_collection(upload, layout, limits, may_withdraw=True)
    except NoSuchColumn as error:  # whose advice is to name other columns
        texts = dict.fromkeys(filter(None, (*layout.categories, layout.label, layout.id, layout.group)))
        needed = [*map(quote, layout.features), *map(quote, texts)]
        raise InvalidInput(
            f"{error.cause} An addition needs every column of version "
            f"{parent.version.version}, even where it is empty: {listing(needed, len(needed), 12)}."
        ) from None
    collection = kept.merge(kept.from_parquet(parent.specimens, layout), new, limits)
    collection.notes.append(ROWS_OF_THE_WHOLE)
    return collection


def _read(upload: Upload, order: Order) -> Collection:
    """By the columns asked for. If defaults are among them and are not there, by the live version's."""
    options, live = order.options, order.live and order.live.stored
    try:
        return read_collection(upload, Layout.asked(options, order.limits), order.limits)
    except NoSuchColumn:
        if not live or live.synthetic or {"features", "label"} <= options.model_fields_set:
            raise
    borrowed: dict[str, object] = {"label": live.label}
    if "features" not in options.model_fields_set:
        borrowed["features"] = list(map(str, live.features))
        borrowed["categories"] = [category.name for category in live.categories]

    def read_with(columns: dict[str, object]) -> Collection:
        taken = {
            name: value for name, value in columns.items() if value and name not in options.model_fields_set
        }
        layout = Layout.asked(options.model_copy(update=taken), order.limits)
        collection = read_collection(upload, layout, order.limits)
        collection.notes.append(f"Taken from the live version, being not given: {', '.join(taken)}.")
        return collection

    if live.id or live.group:
        with suppress(NoSuchColumn):
            return read_with(borrowed | {"id": live.id, "group": live.group})
    return read_with(borrowed)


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
        [numbers.astype(np.intp, copy=False) for numbers in specimens.kin()],
    )
    training = svm.train(table, options, limits, progress)
    filled = np.count_nonzero(np.logical_or.reduce(np.isnan(values).T))
    return StoredVersion(
        model=options.model,
        comment=options.comment and " ".join(options.comment.split()),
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
        data=DataSummary(
            rows=len(specimens.labels),
            skipped=specimens.skipped,
            filled=filled,
            sha256=sha256,
            kept=options.keep_specimens,
        ),
        selection=training.selection,
        evaluation=training.evaluation,
        suspects=[
            Suspect(
                row=specimens.row_numbers[row],
                specimen_row=row + FIRST_ROW if options.keep_specimens else None,
                id=specimens.ids and specimens.ids.text_at(row),
                label=specimens.classes[specimens.labels[row]],
                likelier=specimens.classes[likelier],
                probability=probability,
            )
            for row, likelier, probability in training.suspects
        ],
        given=options.model_dump(include=INHERITED, exclude_unset=True),
        notes=[*specimens.notes, *training.notes, *_unused_options(options)],
        history=training.history,
        sample=_plotted(specimens, training, options.keep_specimens),
        ranges=[(np.fmin.reduce(column), np.fmax.reduce(column)) for column in values.T[:features]],
    )


def _plotted(specimens: Specimens, training: svm.Training, keep_rows: bool) -> PlottedRows:
    """Its size is bounded, however long or wide the table. Gaps are filled as the model fills them."""
    values, features = specimens.values, len(specimens.features)
    rows = training.sample[:: math.ceil(len(training.sample) * values.shape[1] / MAX_SAMPLE_CELLS)]
    with np.errstate(all="ignore"):
        shown, evenly_spaced = (
            training.model.inputs.complete(some.T)[:features].T
            for some in (values[rows], values[:: math.ceil(len(values) / MAX_MEDIAN_ROWS)])
        )
    cells = values[rows]
    says_more = keep_rows and not np.array_equal(cells, shown)
    return PlottedRows(
        cells=np.where(np.isnan(cells), np.array(None), cells).tolist() if says_more else [],
        values=shown.tolist() if keep_rows else [],
        classes=specimens.labels[rows].tolist() if keep_rows else [],
        medians=np.median(evenly_spaced, axis=0).tolist(),
    )


def _unused_options(options: TrainOptions) -> list[str]:
    return [
        f"The option {name} had no effect: it is for solver=gradient_descent."
        for name in ("step_size", "iterations")
        if options.solver == "exact" and getattr(options, name) != TrainOptions.model_fields[name].default
    ]
