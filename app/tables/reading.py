"""A body to the arrays for training, or for predicting."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from app.errors import InvalidInput, TooLarge, listing, quote
from app.options import ColumnOptions
from app.settings import Limits
from app.tables.cells import Floats, Integers, Mask
from app.tables.classes import to_classes
from app.tables.formats import JSON, Upload, media_type
from app.tables.labels import AS_TYPED, Labels, check_labels, read_labels, spelling_key
from app.tables.left_out import naming_rows
from app.tables.measuring import Measurements
from app.tables.names import as_named, find_columns, find_label, split_unit
from app.tables.placeholders import Range
from app.tables.readers import read_table, samples
from app.tables.summaries import summary_rows
from app.tables.table import Table, Wanted, check_area
from app.version import Feature

_DEFAULT_LABELS = ("label", "species")
SUMMARY = f"it holds totals or other statistics of the rows above ({AS_TYPED}, and keeps such rows)"


@dataclass(slots=True)
class Specimens:
    """The usable rows of a training table."""

    features: list[Feature]
    label_column: str
    values: Floats
    classes: list[str]
    labels: Integers
    row_numbers: Integers
    skipped: int
    notes: list[str]


@dataclass(slots=True)
class Queries:
    """One row for each of the caller's. A row with an entry in `errors` holds zeros."""

    values: Floats
    errors: dict[int, str]
    row_numbers: Integers | range
    from_file: bool = False
    notes: Sequence[str] = ()
    table: Table | None = None
    decimal_mark: str = "."


def read_specimens(upload: Upload, asked: ColumnOptions, limits: Limits) -> Specimens:
    options = upload.options
    wanted = Wanted(_requested(asked.features, limits), (asked.label,) if asked.label else _DEFAULT_LABELS)
    table = read_table(upload, wanted, limits)
    named = [as_named(text, table.header) for text in asked.features]
    find_columns(table.header, named)  # An absent feature is reported before an absent label.
    label = find_label(table.header, wanted.label_choices)
    measured = Measurements(table, named, options, label)
    left_out, row_numbers = measured.left_out, table.row_numbers
    labels = read_labels(table, label, options, left_out, limits)
    typed = [column.values for column in measured.columns]
    if not options.literal_labels:
        first_cells = table.column(0) if table.from_file and 0 not in (*measured.indices, label) else None
        left_out.add(SUMMARY, summary_rows(labels, first_cells, typed, left_out.kept), no_specimens=True)
    labelled = left_out.kept & np.logical_or.reduce([~np.isnan(column) for column in typed])
    specimens = left_out.kept.copy()

    columns = zip(named, measured.columns, strict=True)
    features = [Feature(feature.name, feature.unit or column.unit) for feature, column in columns]
    values, kept = measured.values(features), left_out.kept
    check_labels(labels, row_numbers, kept, limits)
    notes = [*_on_lost_classes(labels, specimens, labelled, kept), *left_out.notes(), *measured.notes]
    notes += [*table.notes, *labels.notes, *_on_marked_rows(table, kept, used=(*measured.indices, label))]
    del table, measured, typed, columns  # The cells take several times the memory of the numbers.
    codes = labels.codes
    if not kept.all():
        values, codes, row_numbers = values.T.compress(kept, axis=1).T, codes[kept], row_numbers[kept]
    classes, numbered, class_notes = to_classes(labels, codes, options.literal_labels, limits)
    notes += [*class_notes, *_on_zeros(features, values)]
    _check_size(labels.column, classes, len(values), notes, limits)
    return Specimens(
        features, labels.column, values, classes, numbered, row_numbers, len(kept) - len(values), notes
    )


def read_queries(
    upload: Upload,
    features: Sequence[Feature],
    ranges: Sequence[Range],
    limits: Limits,
    keep_cells: bool = False,
) -> Queries:
    """`ranges` has each feature's least and greatest value in training."""
    wanted, options = Wanted(features), upload.options
    is_plain = upload.body and not (keep_cells or options.sheet or options.header_row or options.na)
    if is_plain and media_type(upload.content_type) == JSON:
        rows = samples.parse(upload.body, wanted, limits)
        if (plain := samples.plain_values(rows, features)) is not None:
            return Queries(plain, {}, range(1, len(rows) + 1))
        table = samples.to_table(rows, wanted)
    else:
        table = read_table(upload, wanted, limits)
    if keep_cells:
        check_area(int(table.row_numbers.max(initial=0)), len(table.header), limits)
    measured = Measurements(table, features, options)
    values = measured.values(features, ranges)
    errors: dict[int, str] = {}
    for reason, unanswered in measured.left_out.by_reason.items():
        errors |= dict.fromkeys(unanswered.tolist(), f"This row has no answer because {reason}.")
        values[unanswered] = 0.0
    notes, cells = [*measured.notes, *table.notes], table if keep_cells else None
    return Queries(values, errors, table.row_numbers, table.from_file, notes, cells, measured.decimal_mark)


def _requested(texts: Sequence[str], limits: Limits) -> list[Feature]:
    if len(texts) > limits.max_features:
        raise InvalidInput(f"{len(texts):,} features is over {limits.naming('max_features')}. Use fewer.")
    features = list(map(split_unit, texts))
    if not features or not all(feature.name for feature in features):
        raise InvalidInput("A feature has no name. Repeat features= for each column of measurements.")
    name, count = Counter(feature.name for feature in features).most_common(1)[0]
    if count > 1:
        raise InvalidInput(f"The feature {quote(name)} is given twice. Give each measurement once.")
    return features


def _check_size(column: str, classes: list[str], rows: int, notes: list[str], limits: Limits) -> None:
    if len(classes) < 2:
        raise InvalidInput(
            f"Training needs at least two classes, but every usable row of {quote(column)} is "
            f"{quote(classes[0])}. Add another class, or name another column with label=. "
            + " ".join(notes[:2])
        )
    if rows * len(classes) > limits.max_scores:
        raise TooLarge(
            f"{rows:,} rows × {len(classes):,} classes is over {limits.naming('max_scores')}. "
            "Train on fewer rows or classes."
        )


def _on_lost_classes(labels: Labels, before: Mask, measured: Mask, kept: Mask) -> Iterator[str]:
    if kept.all():
        return
    rows, with_numbers, usable = (
        np.bincount(labels.codes[chosen], minlength=len(labels.spellings))
        for chosen in (before, measured, kept)
    )
    known = {spelling_key(labels.spellings[code]) for code in np.flatnonzero(usable).tolist()}
    # A lone label with no measurement is more likely a footnote.
    candidates = (labels.spellings[code] for code in np.flatnonzero((with_numbers > 0) | (rows > 1)).tolist())
    if lost := sorted({text.strip() for text in candidates if spelling_key(text) not in known}):
        named = listing(map(quote, lost), len(lost))
        yield f"Classes that were lost, since every one of their rows was left out: {named}."


def _on_marked_rows(table: Table, kept: Mask, used: Sequence[int]) -> Iterator[str]:
    if table.header_row and 0 not in used:
        marked = table.column(0).matching("^#") & kept
        if 0 < marked.sum() < kept.sum() / 2:
            yield (
                f"The # that starts {naming_rows(table.row_numbers[marked])} was ignored, since its column "
                "is not used. To leave a row out, put # before its label."
            )


def _on_zeros(features: Sequence[Feature], values: Floats) -> Iterator[str]:
    """A size of nothing is seldom meant. Among counts, which go on with 1, it is."""
    suspect = []
    for feature, column in zip(features, values.T, strict=True):
        if column.min() == 0 < column.max() and not (
            column[column > 0].min() == 1 and (column % 1 == 0).all()
        ):
            suspect.append(
                f"{quote(feature.name)} ({np.count_nonzero(column == 0):,} of {len(column):,} rows)"
            )
    if suspect:
        yield f"0 was taken as a value in {listing(suspect, len(suspect), 5)}. If it means missing, add na=0."
