"""A body to the arrays for training, for predicting, or to a description of its columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.errors import InvalidInput, TooLarge, listing, quote
from app.options import ColumnOptions
from app.schema import Schema
from app.settings import Limits
from app.tables import samples
from app.tables.formats import JSON, Upload, media_type, read_table
from app.tables.labels import SUMMARY, read_labels, to_classes
from app.tables.names import find_columns, find_label, match_columns, split_unit
from app.tables.numbers import is_missing, is_number, read_numbers
from app.tables.table import Floats, Integers, Mask, Table, Wanted, check_area
from app.version import Feature

_DEFAULT_LABELS = ("label", "species")
_SAMPLED_CELLS = 100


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
    table: Table | None = None
    decimal_mark: str = "."


class Column(Schema):
    name: str
    numeric: bool
    distinct: int
    examples: list[str]


class Columns(Schema):
    sheets: list[str]
    sheet: str | None
    rows: int
    columns: list[Column]


def read_specimens(upload: Upload, options: ColumnOptions, limits: Limits) -> Specimens:
    wanted = Wanted(
        _requested(options.features, limits), (options.label,) if options.label else _DEFAULT_LABELS
    )
    table = read_table(upload, wanted, limits)
    indices = find_columns(table.header, wanted.features)
    label_index = find_label(table.header, wanted.label_choices)
    label_column = table.header[label_index]
    if label_index in indices:
        raise InvalidInput(f"Column {quote(label_column)} is the label, so it cannot be a feature as well.")
    resolved = [
        Feature(name=asked.name, unit=asked.unit or split_unit(table.header[index]).unit)
        for asked, index in zip(wanted.features, indices, strict=True)
    ]
    spellings, codes = read_labels(table, label_index, limits)
    values, _ = read_numbers(table, match_columns(table.header, resolved))
    if _ends_in_sums(table, values) and not (codes[:-1] == codes[-1]).any():
        table.set_aside[len(values) - 1] = SUMMARY
    gaps = [*map(np.isnan, values.T), codes < 0]
    left_out = _left_out(table, dict(zip([*indices, label_index], gaps, strict=True)))
    row_numbers = table.row_numbers
    notes = [*table.notes, *_left_out_notes(left_out, row_numbers)]
    del table  # The cells take several times the memory of the numbers.
    if left_out:
        usable = np.ones(len(values), np.bool_)
        usable[np.concatenate(list(left_out.values()))] = False
        values, codes, row_numbers = values.T.compress(usable, axis=1).T, codes[usable], row_numbers[usable]
    classes, labels, label_notes = to_classes(label_column, spellings, codes, limits)
    if len(labels) * len(classes) > limits.max_scores:
        raise TooLarge(
            f"{len(labels):,} rows × {len(classes):,} classes is over {limits.naming('max_scores')}. "
            "Train on fewer rows or classes."
        )
    skipped = sum(map(len, left_out.values()))
    return Specimens(
        resolved, label_column, values, classes, labels, row_numbers, skipped, notes + label_notes
    )


def read_queries(
    upload: Upload, features: Sequence[Feature], limits: Limits, keep_cells: bool = False
) -> Queries:
    wanted = Wanted(features)
    if media_type(upload.content_type) == JSON and upload.body and not upload.options.sheet:
        rows = samples.parse(upload.body, wanted, limits)
        if not keep_cells and (plain := samples.plain_values(rows, features)) is not None:
            return Queries(plain, {}, range(1, len(rows) + 1))
        table = samples.to_table(rows, wanted)
    else:
        table = read_table(upload, wanted, limits)
    if keep_cells:
        check_area(len(table.row_numbers), len(table.header), limits)
    matches = match_columns(table.header, features)
    values, decimal_mark = read_numbers(table, matches)
    if _ends_in_sums(table, values):
        table.set_aside[len(values) - 1] = SUMMARY
    gaps = {index: np.isnan(numbers) for (index, _), numbers in zip(matches, values.T, strict=True)}
    errors: dict[int, str] = {}
    for reason, indices in _left_out(table, gaps).items():
        errors |= dict.fromkeys(indices.tolist(), f"This row has no answer because {reason}.")
        values[indices] = 0.0
    return Queries(values, errors, table.row_numbers, table if keep_cells else None, decimal_mark)


def describe(upload: Upload, limits: Limits) -> Columns:
    """What a person needs to see to pick the label and the features."""
    table = read_table(upload, Wanted(), limits)
    check_area(len(table.row_numbers), len(table.header), limits)
    rows = np.delete(np.arange(len(table.row_numbers)), list(table.set_aside))
    columns = []
    for index, name in enumerate(table.header):
        if not name.strip():
            continue
        texts, which = table.column(index).distinct(rows)
        filled = [text for text in texts if not is_missing(text)]
        spread = filled[:: len(filled) // _SAMPLED_CELLS + 1]
        first = (texts[code] for code in dict.fromkeys(which[:_SAMPLED_CELLS].tolist()))
        examples = [text for text in first if not is_missing(text)] or filled
        columns.append(
            {
                "name": name,
                "numeric": sum(map(is_number, spread)) > len(spread) / 2,
                "distinct": len(filled),
                "examples": [text.strip()[:40] for text in examples[:3]],
            }
        )
    if not columns:
        raise InvalidInput("No header was found. Put the names of the columns above the rows.")
    return Columns(sheets=table.sheets, sheet=table.sheet, rows=len(rows), columns=columns)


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


def _ends_in_sums(table: Table, values: Floats) -> bool:
    """Whether the last row adds up the others: a totals row with no caption, or one in any language."""
    if not table.from_file or len(values) < 4 or values.size < 8:  # Among so few it may be chance.
        return False
    with np.errstate(all="ignore"):
        return all(
            numbers[-1] > np.fmax.reduce(numbers[:-1])
            and np.isclose(np.nansum(numbers[:-1]), numbers[-1], 1e-6, 0)
            for numbers in values.T
        )


def _left_out(table: Table, gaps: dict[int, Mask]) -> dict[str, Integers]:
    """The rows that cannot be used, each under its first reason. `gaps` has each column's empty cells."""
    by_reason: dict[str, list[int]] = {}
    for row, reason in sorted(table.set_aside.items()):
        by_reason.setdefault(reason, []).append(row)
    left_out: dict[str, Integers] = {reason: np.array(rows) for reason, rows in by_reason.items()}
    usable = np.ones(len(table.row_numbers), np.bool_)
    usable[list(table.set_aside)] = False
    for index, empty in gaps.items():
        if len(rows := np.flatnonzero(empty & usable)):
            reason = f"it has no value for {quote(table.header[index])}"
            left_out[reason] = np.concatenate([left_out.get(reason, rows[:0]), rows])
            usable[rows] = False
    if not usable.any():
        why = _left_out_notes(left_out, table.row_numbers)[:3] or ["There are no rows below the header."]
        raise InvalidInput(f"No row is usable. {' '.join(why)} Send rows that have every needed value.")
    return left_out


def _left_out_notes(left_out: dict[str, Integers], row_numbers: Integers, limit: int = 10) -> list[str]:
    notes = [
        f"Row {row_numbers[rows[0]]} was left out: {reason}."
        if len(rows) == 1
        else f"Rows {listing(row_numbers[rows], len(rows))} were left out, each because {reason}."
        for reason, rows in left_out.items()
    ]
    others = sum(map(len, list(left_out.values())[limit:]))
    return [*notes[:limit], f"Other incomplete rows left out: {others:,}."] if others else notes
