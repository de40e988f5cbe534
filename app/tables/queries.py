"""A body to the rows that a model is asked about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np

from app.media import JSON
from app.settings import Limits
from app.tables.categories import value_numbers
from app.tables.cells import Floats, Integers, ListColumn
from app.tables.classes import to_classes
from app.tables.collection import Collection
from app.tables.labels import check_class_count, read_spellings
from app.tables.measuring import Measurements
from app.tables.names import find_named, header_key
from app.tables.placeholders import Range
from app.tables.readers import read_table, samples
from app.tables.table import Table, Wanted, check_area
from app.tables.upload import Upload, media_type
from app.version import Category, Feature, Version


@dataclass(frozen=True)
class Expected:
    """What a model takes."""

    features: tuple[Feature, ...]
    ranges: Sequence[Range]  # Each feature's least and greatest value in training.
    categories: Sequence[Category] = ()
    fills: bool = False  # Whether a row with gaps gets an answer.
    id: str | None = None  # The column that is handed back, if it is sent.

    @cached_property
    def names(self) -> list[str]:
        return [
            *(feature.name for feature in self.features),
            *(category.name for category in self.categories),
        ]

    @cached_property
    def wanted(self) -> Wanted:
        return Wanted(self.features, others=self.names[len(self.features) :])


@dataclass(slots=True)
class Queries:
    """One row for each of the caller's, laid out as `Specimens` are. A row in `errors` holds zeros."""

    values: Floats
    errors: dict[int, str]
    row_numbers: Integers | range
    filled: dict[int, list[str]] = field(default_factory=dict)  # For each row with gaps, their columns.
    from_file: bool = False
    notes: Sequence[str] = ()
    table: Table | None = None
    decimal_mark: str = "."
    ids: Sequence[object] | None = None


def read_queries(
    upload: Upload, expected: Expected, limits: Limits, keep_cells: bool = False, id_column: str | None = None
) -> Queries:
    wanted, options = expected.wanted, upload.options
    is_plain = not (keep_cells or expected.categories or options.sheet or options.header_row or options.na)
    if is_plain and upload.body and media_type(upload.content_type) == JSON:
        rows = samples.parse(upload.body, wanted, limits)
        has_id = id_column or (expected.id and _is_among(expected.id, rows[0]))
        if not has_id and (plain := samples.plain_values(rows, wanted)) is not None:
            return Queries(plain, {}, range(1, len(rows) + 1))
        table = samples.to_table(samples.with_long_numbers(rows, upload.body, wanted), wanted)
    else:
        table = read_table(upload, wanted, limits)
    id_column = id_column or (expected.id if _is_among(expected.id, table.header) else None)
    ids = _ids(table, id_column) if id_column else None
    if keep_cells:
        check_area(int(table.row_numbers.max(initial=0)), len(table.header), limits)

    measured = Measurements(table, expected.features, options)
    values = measured.values(expected.features, expected.ranges, spare=len(expected.categories))
    notes, others = [*measured.notes, *table.notes], find_named(table.header, wanted.others)
    for at, (index, category) in enumerate(
        zip(others, expected.categories, strict=True), len(expected.features)
    ):
        spelled = read_spellings(table, index, options, measured.left_out.kept)
        values[:, at] = value_numbers(category.values, spelled)
        notes += spelled.notes
    measured.leave_out_gaps(
        values, [table.header[index] for index in (*measured.indices, *others)], expected.fills
    )
    measured.left_out.require_some()

    errors: dict[int, str] = {}
    for reason, unanswered in measured.left_out.by_reason.items():
        errors |= dict.fromkeys(unanswered.tolist(), f"This row has no answer because {reason}.")
        values[unanswered] = 0.0
    filled, cells = _filled(values, expected.names), table if keep_cells else None
    return Queries(
        values, errors, table.row_numbers, filled, table.from_file, notes, cells, measured.decimal_mark, ids
    )


def _is_among(name: str | None, header: Iterable[str]) -> bool:
    return name is not None and header_key(name) in map(header_key, header)


def _ids(table: Table, name: str) -> list[object]:
    """A file's cells as text. A number in JSON stays one, unless a reader of JSON would round it."""
    column = table.column(*find_named(table.header, [name]))
    texts: list[object] = [text or None for text in column.texts()]
    if table.from_file or not isinstance(column, ListColumn):
        return texts
    cells = zip(column.cells, texts, strict=True)
    return [cell if type(cell) in (int, float) and abs(cell) < 2**63 else text for cell, text in cells]


def against_model(
    collection: Collection, rows: Integers, version: Version, limits: Limits
) -> tuple[Queries, list[str], Integers]:
    """These rows as queries; the version's classes, then those that it lacks; and each row's among them."""
    values, labels = collection.values[rows], collection.labels
    for at, category in enumerate(version.categories, len(version.features)):
        values[:, at] = value_numbers(category.values, collection.texts[category.name])[rows]
    truth = value_numbers(version.classes, labels)[rows]
    unknown = np.isnan(truth)
    lacking, numbers, _ = to_classes(labels, labels.codes[rows[unknown]], literal=False)
    if len(lacking) > limits.max_classes:
        check_class_count(labels.column, len(lacking), len(rows), limits)
    truth[unknown] = len(version.classes) + numbers
    return (
        Queries(values, {}, collection.row_numbers[rows]),
        [*version.classes, *lacking],
        truth.astype(np.intp),
    )


def _filled(values: Floats, names: Sequence[str]) -> dict[int, list[str]]:
    gaps = np.isnan(values)
    rows = np.flatnonzero(np.logical_or.reduce(gaps.T))
    patterns = list(map(bytes, gaps[rows]))
    named = {pattern: list(compress(names, pattern)) for pattern in set(patterns)}
    return dict(zip(rows.tolist(), map(named.__getitem__, patterns), strict=True))
