"""A body to the specimens of a training."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from app.errors import InvalidInput, TooLarge, listing, quote
from app.options import TrainOptions
from app.settings import Limits
from app.tables.categories import learn_category
from app.tables.cells import Floats, Integers, Mask
from app.tables.classes import to_classes
from app.tables.formats import Upload
from app.tables.labels import (
    AS_TYPED,
    Labels,
    check_class_count,
    check_labels,
    read_labels,
    read_spellings,
    spelling_key,
)
from app.tables.left_out import naming_rows
from app.tables.measuring import Measurements
from app.tables.names import as_named, find_label, find_named, split_unit
from app.tables.readers import read_table
from app.tables.summaries import summary_rows
from app.tables.table import Table, Wanted
from app.version import Category, Feature

_DEFAULT_LABELS = ("label", "species")
SUMMARY = f"it holds totals or other statistics of the rows above ({AS_TYPED}, and keeps such rows)"


@dataclass(slots=True)
class Specimens:
    """The usable rows of a training table."""

    features: list[Feature]
    categories: list[Category]
    label_column: str
    values: Floats  # A column for each feature, then one of value numbers for each category. A gap is NaN.
    classes: list[str]
    labels: Integers
    row_numbers: Integers
    skipped: int
    notes: list[str]


def read_specimens(upload: Upload, asked: TrainOptions, limits: Limits) -> Specimens:
    options, choices = upload.options, (asked.label,) if asked.label else _DEFAULT_LABELS
    table = read_table(upload, Wanted(_requested(asked, limits), choices, asked.categories), limits)
    named = [as_named(text, table.header) for text in asked.features]
    # Together, so that no column serves twice, and before the label, whose absence says less.
    others = find_named(table.header, [*asked.features, *asked.categories])[len(named) :]
    label = find_label(table.header, choices)
    if label in others:
        raise InvalidInput(
            f"Column {quote(table.header[label])} is the label, so it cannot be a category too."
        )
    measured = Measurements(table, named, options, label)
    left_out, used = measured.left_out, (*measured.indices, *others, label)
    labels = read_labels(table, label, options, left_out, limits)
    if not options.literal_labels:
        first_cells = table.column(0) if table.from_file and 0 not in (*measured.indices, label) else None
        typed = [column.values for column in measured.columns]
        left_out.add(SUMMARY, summary_rows(labels, first_cells, typed, left_out.kept), no_specimens=True)
        del typed
    labelled = left_out.kept.copy()

    units = [column.unit for column in measured.columns]
    features = [Feature(each.name, each.unit or unit) for each, unit in zip(named, units, strict=True)]
    values = measured.values(features, None, spare=len(others))
    spelled = [read_spellings(table, index, options, left_out.specimens) for index in others]
    for at, each in enumerate(spelled, len(features)):
        values[:, at] = np.where(each.rows_with(each.missing), np.nan, 0)
    measured.leave_out_gaps(values, [table.header[index] for index in used[:-1]], asked.missing == "fill")
    kept = left_out.kept
    check_labels(labels, table.row_numbers, kept, limits)
    notes = [*_on_lost_classes(labels, labelled, values[:, : len(features)], kept), *left_out.notes()]
    notes += [*measured.notes, *table.notes, *labels.notes, *_on_marked_rows(table, kept, used)]
    categories = []
    for at, (name, each) in enumerate(zip(asked.categories, spelled, strict=True), len(features)):
        category, values[:, at], remarks = learn_category(table, name.strip(), each, kept, options, limits)
        categories.append(category)
        notes += remarks

    codes, row_numbers = labels.codes, table.row_numbers
    del table, measured  # The cells take several times the memory of the numbers.
    if not kept.all():
        values, codes, row_numbers = values.T.compress(kept, axis=1).T, codes[kept], row_numbers[kept]
    classes, numbered, class_notes = to_classes(labels, codes, options.literal_labels)
    check_class_count(labels.column, len(classes), len(codes), limits)
    notes += [*class_notes, *_on_zeros(features, values), *_on_gaps(features, categories, values)]
    _check_size(labels.column, classes, len(values), notes, limits)
    skipped = len(kept) - len(values)
    return Specimens(
        features, categories, labels.column, values, classes, numbered, row_numbers, skipped, notes
    )


def _requested(asked: TrainOptions, limits: Limits) -> list[Feature]:
    texts = asked.features
    if (count := len(texts) + len(asked.categories)) > limits.max_features:
        raise InvalidInput(f"{count:,} features is over {limits.naming('max_features')}. Use fewer.")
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


def _on_lost_classes(labels: Labels, before: Mask, values: Floats, kept: Mask) -> Iterator[str]:
    if np.array_equal(before, kept):
        return
    measured = before & ~np.logical_and.reduce(np.isnan(values).T)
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
    for feature, column in zip(features, values.T, strict=False):
        starts_at_zero = np.fmin.reduce(column) == 0 < np.fmax.reduce(column)
        if starts_at_zero and (column[column > 0].min() != 1 or (column % 1 > 0).any()):
            suspect.append(
                f"{quote(feature.name)} ({np.count_nonzero(column == 0):,} of {len(column):,} rows)"
            )
    if suspect:
        yield f"0 was taken as a value in {listing(suspect, len(suspect), 5)}. If it means missing, add na=0."


def _on_gaps(features: Sequence[Feature], categories: Sequence[Category], values: Floats) -> Iterator[str]:
    names = [*(feature.name for feature in features), *(category.name for category in categories)]
    counts = {name: np.count_nonzero(np.isnan(column)) for name, column in zip(names, values.T, strict=True)}
    if empty := [quote(name) for name, count in counts.items() if count == len(values)]:
        raise InvalidInput(
            f"Column {listing(empty, len(empty))} has no value in any usable row. Leave it out."
        )
    if gappy := sorted(filter(counts.__getitem__, counts), key=counts.__getitem__, reverse=True):
        shown = listing((f"{counts[name]:,} in {quote(name)}" for name in gappy), len(gappy), 5)
        yield f"Gaps were filled from the rest of their rows: {shown}. missing=skip leaves such rows out."
